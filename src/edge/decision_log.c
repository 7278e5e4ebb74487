#include "edge/decision_log.h"

#include "base/channel.h"
#include "base/fd.h"
#include "base/values.h"
#include "edge/agent/agent_traffic.h"
#include "edge/network_counts.h"
#include "edge/protocol.h"
#include "edge/tally.h"
#include "http/target.h"

#include <poll.h>
#include <time.h>
#include <unistd.h>

enum {
    BATCH_BYTES = 32 * 1024,
    BATCH_DELAY_US = 100 * 1000,
    METHOD_BYTES_MAX = 32,
    PATH_BYTES_MAX = 256,
    MESSAGE_BYTES_MAX = 2048,
};

struct DecisionLog {
    Proxy *proxy;
    int log_fd;
    int channel;
    Values *values;
    NetworkCounts *counts;
    TallyWriter *tally;
    GString *batch;
    struct event *timer;
    size_t logged_bytes;
};

static void flush(DecisionLog *log)
{
    GError *error = NULL;
    if (!fd_write_all(log->log_fd, span_of_string(log->batch), &error)) {
        g_prefix_error(&error, "network log: ");
        proxy_fail(log->proxy, error);
    }
    g_string_truncate(log->batch, 0);
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *log)
{
    flush(log);
}

DecisionLog *decision_log_new(Proxy *proxy, int log_fd, int channel, const GPtrArray *secrets)
{
    DecisionLog *log = g_new(DecisionLog, 1);
    *log = (DecisionLog){.proxy = proxy,
                         .log_fd = log_fd,
                         .channel = channel,
                         .values = values_new(secrets, true),
                         .counts = network_counts_new(),
                         .tally = tally_writer_new(EDGE_FD_TALLY),
                         .batch = g_string_new(NULL),
                         .timer = evtimer_new(proxy->base, on_timer, log)};
    off_t earlier = lseek(log_fd, 0, SEEK_END); /* a resumed thread continues its log */
    log->logged_bytes = (size_t)MAX(earlier, 0);
    return log;
}

/* Returns a copy of `text` with secrets hidden, cut to `limit` bytes; NULL for empty text. Secrets
 * are hidden first, so that the cut cannot leave a part of one. */
static char *clean(const DecisionLog *log, Span text, size_t limit)
{
    if (text.len == 0)
        return NULL;
    GString *copy = g_string_new_len(text.data, (gssize)text.len);
    values_hide(log->values, copy);
    return g_string_free(g_string_truncate(copy, limit), FALSE);
}

/* Lines are put together by hand, since Jansson objects would cost a tenth of a request's time. */
static void add_member(GString *line, const char *name, const char *text)
{
    if (!text)
        return;
    bool plain = true;
    for (const char *at = text; *at; at++)
        plain &= g_ascii_isprint(*at) && *at != '"' && *at != '\\';
    g_string_append(g_string_append(g_string_append(line, ",\""), name), "\":");
    if (plain) {
        g_string_append_c(g_string_append(g_string_append_c(line, '"'), text), '"');
        return;
    }
    g_autoptr(json_t) value = json_text(text);
    g_autofree char *quoted = json_print(value, false);
    g_string_append(line, quoted);
}

static void begin_line(GString *line, const char *decision)
{
    gint64 now_ms = g_get_real_time() / 1000;
    struct tm parts;
    char text[48];
    size_t len = strftime(text, sizeof text, "{\"time\":\"%FT%T",
                          gmtime_r(&(time_t){now_ms / 1000}, &parts));
    g_snprintf(text + len, sizeof text - len, ".%03dZ\"", (int)(now_ms % 1000));
    add_member(g_string_append(line, text), "decision", decision);
}

static void log_decision(DecisionLog *log, const DecisionLogEntry *entry,
                         const NetworkDecision *item)
{
    g_autofree char *method = clean(log, entry->method, METHOD_BYTES_MAX);
    g_autofree char *path = clean(log, target_path(entry->target), PATH_BYTES_MAX);
    GString *line = log->batch;
    size_t before = line->len;
    if (before == 0)
        evtimer_add(log->timer, &(struct timeval){.tv_usec = BATCH_DELAY_US});
    begin_line(line, network_decision_name(item));
    add_member(line, "host", item->host);
    if (item->port) {
        char port[24];
        g_snprintf(port, sizeof port, ",\"port\":%d", item->port);
        g_string_append(line, port);
    }
    add_member(line, "tunnel", entry->tunnel);
    add_member(line, "method", method);
    add_member(line, "path", path);
    add_member(line, "credential", entry->credential);
    add_member(line, "reason", item->reason);
    add_member(line, "message", item->message);
    add_member(line, "allow", item->allow);
    g_string_append(line, "}\n");

    bool had_room = log->logged_bytes < EDGE_LOG_BYTES_MAX;
    log->logged_bytes += line->len - before;
    if (had_room && log->logged_bytes >= EDGE_LOG_BYTES_MAX) {
        begin_line(line, "truncated");
        add_member(line, "message", "from here on, only the first of each kind");
        g_string_append(line, "}\n");
    }
}

/* Tells the supervisor of a refusal, unless that would block: a supervisor that is not reading must
 * not stop the traffic. The final counts have every refusal anyway. */
static void announce(const DecisionLog *log, json_t *entry)
{
    if (poll(&(struct pollfd){.fd = log->channel, .events = POLLOUT}, 1, 0) == 1)
        channel_send(log->channel, json_pack("{s:s, s:O}", "type", "blocked", "entry", entry), -1,
                     NULL);
}

void decision_log_add(DecisionLog *log, const DecisionLogEntry *entry)
{
    const Refusal *refusal = entry->refusal;
    g_autofree char *host = clean(log, span_of(entry->host), HOST_MAX);
    NetworkDecision item = {.host = host ? host : "(unnamed)", .port = entry->port};
    g_autofree char *message = NULL;
    if (refusal) {
        /* The message may repeat a name that the run chose: a package's, a tool's or a field's. */
        g_autofree char *cut = clean(log, span_of(refusal->message), MESSAGE_BYTES_MAX);
        message = cut ? g_utf8_make_valid(cut, -1) : NULL;
        bool host_is_secret = host && !g_str_equal(host, entry->host);
        item.reason = refusal_reason(refusal->kind);
        item.message = host_is_secret ? "the host's name is withheld" : message;
        item.allow = host_is_secret ? NULL : refusal->allow;
    }
    bool denied = refusal && !refusal_is_failure(refusal);
    bool is_unneeded =
        denied && agent_traffic_is_unneeded(log->proxy->agent, entry->host, entry->port,
                                            entry->method, target_path(entry->target));
    if (is_unneeded)
        item = (NetworkDecision){item.host, item.port, NETWORK_NOT_NEEDED,
                                 "the agent does without it"};
    json_t *counted = network_counts_add(log->counts, &item, 1);
    bool first = json_get_integer(counted, "requests") == 1;
    GError *error = NULL;
    if (counted && !tally_writer_update(log->tally, counted, &error))
        proxy_fail(log->proxy, error);
    if (first || log->logged_bytes < EDGE_LOG_BYTES_MAX)
        log_decision(log, entry, &item);
    /* So that even the log of a run that is killed names every host. */
    if (first || log->batch->len >= BATCH_BYTES)
        flush(log);
    if (first && denied && !is_unneeded)
        announce(log, counted);
}

void decision_log_add_outcome(DecisionLog *log, const DecisionLogEntry *entry, bool *is_recorded)
{
    if (!*is_recorded && (!entry->refusal || refusal_is_failure(entry->refusal))) {
        DecisionLogEntry allowed = *entry;
        allowed.refusal = NULL;
        decision_log_add(log, &allowed);
    }
    *is_recorded = true;
    if (entry->refusal)
        decision_log_add(log, entry);
}

void decision_log_finish(DecisionLog *log)
{
    flush(log);
}

void decision_log_hide(const DecisionLog *log, GString *text)
{
    values_hide(log->values, text);
}
