/* A local run's events, made from its files as they grow.
 *
 * An event's id is how far both logs have been sent, so a reader can go on from it. The status and
 * the approvals have no history, and each stream tells them as they are now. */
#include "server/api/events.h"

#include "base/fd.h"
#include "dashboard/local.h"
#include "state/record_file.h"
#include "state/state.h"

#include <fcntl.h>
#include <poll.h>

enum {
    LOOK_MS = 100,
    PIECE_BYTES = 64 * 1024,
    OFFSET_BITS = 31,
    OFFSET_MAX = G_MAXINT32, /* the rest of a longer log is not sent */
};

typedef struct {
    Local *local;
    char *run;
    char *bearer_hash;
    gint64 output_at;
    gint64 network_at;
    json_t *told; /* the last that was sent of the status, and of each approval by its id */
    gint64 spoke_us;
} Flow;

static void flow_free(void *data)
{
    Flow *flow = data;
    g_free(flow->run);
    g_free(flow->bearer_hash);
    json_decref(flow->told);
    g_free(flow);
}

/* Its time is that of the last write to the file that it comes from. */
static void tell(const Flow *flow, GString *piece, const char *type, const char *file, Span data)
{
    sse_append(piece, flow->output_at << OFFSET_BITS | flow->network_at, type,
               json_pack("{s:I}", "time", local_written_ms(flow->local, flow->run, file)), data);
}

/* Takes `value`. */
static void tell_if_new(Flow *flow, GString *piece, const char *type, const char *file,
                        json_t *value)
{
    const char *key = json_get_string(value, "id") ?: type;
    g_autofree char *text = json_print(value, false);
    if (!json_member_is(flow->told, key, text))
        tell(flow, piece, type, file, span_of(text));
    json_object_set_new(flow->told, key, json_string(text));
    json_decref(value);
}

static void tell_status(Flow *flow, GString *piece, const Record *record)
{
    g_autoptr(json_t) run = local_present(flow->local, record);
    tell_if_new(flow, piece, "status", RUN_RECORD,
                call_pick(run, "status reason exit_code attempts"));
}

static Span read_at(const Flow *flow, const char *file, gint64 at, char buffer[PIECE_BYTES])
{
    g_autofree char *path = state_run_path(flow->local->state, flow->run, file);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t count = fd < 0 ? 0 : pread(fd, buffer, (size_t)MIN(OFFSET_MAX - at, PIECE_BYTES), at);
    return (Span){buffer, (size_t)MAX(count, 0)};
}

/* Half a character waits for its rest, or the whole piece would not be text. */
static void tell_output(Flow *flow, GString *piece, bool has_ended)
{
    char buffer[PIECE_BYTES];
    Span bytes = read_at(flow, RUN_OUTPUT, flow->output_at, buffer);
    const char *end = NULL;
    if ((!has_ended || bytes.len == PIECE_BYTES) && !g_utf8_validate_len(buffer, bytes.len, &end)) {
        size_t rest = (size_t)(buffer + bytes.len - end);
        if (rest < (size_t)g_utf8_skip[(guchar)*end])
            bytes.len -= rest;
    }
    flow->output_at += (gint64)bytes.len;
    if (bytes.len > 0)
        tell(flow, piece, "stdout", RUN_OUTPUT, bytes);
}

static void tell_network(Flow *flow, GString *piece)
{
    char buffer[PIECE_BYTES];
    Span lines = read_at(flow, RUN_DECISIONS, flow->network_at, buffer);
    const char *last = memrchr(buffer, '\n', lines.len);
    if (!last && lines.len < PIECE_BYTES)
        return;
    lines.len = last ? (size_t)(last + 1 - buffer) : lines.len;
    flow->network_at += (gint64)lines.len;
    tell(flow, piece, "network", RUN_DECISIONS, lines);
}

static bool is_signed_in(const Flow *flow)
{
    g_autoptr(Db) db = db_new(flow->local->server.pool);
    g_auto(Actor) actor = {0};
    return actor_of_token(&actor, db, flow->bearer_hash);
}

/* The record is read first: once that says that the run has ended, the logs are whole. */
static StreamStep next_events(void *data, GString *piece)
{
    Flow *flow = data;
    g_autoptr(Record) record = record_load(flow->local->state, flow->run, NULL);
    if (!record || !is_signed_in(flow))
        return STREAM_BROKEN;
    bool has_ended = record_has_ended(record);
    if (!has_ended)
        tell_status(flow, piece, record);
    tell_output(flow, piece, has_ended);
    tell_network(flow, piece);
    const json_t *approvals = record->approvals;
    for (size_t i = 0; i < json_array_size(approvals); i++)
        tell_if_new(flow, piece, "approval", "approvals",
                    call_pick(json_array_get(approvals, i), "id outcome"));
    if (has_ended && piece->len == 0) {
        tell_status(flow, piece, record);
        return STREAM_END;
    }
    if (!sse_keep_alive(piece, &flow->spoke_us))
        poll(&(struct pollfd){flow->local->server.forge.stop_fd, POLLIN}, 1, LOOK_MS);
    return STREAM_MORE;
}

static json_t *get_events(Call *call, GError **error)
{
    gint64 after = 0;
    g_autofree char *id = local_find_id(call, error);
    if (!id || !sse_read_last_id(call, &after, error))
        return NULL;
    Flow *flow = g_new(Flow, 1);
    *flow = (Flow){local_of(call),
                   g_strdup(id),
                   g_strdup(call->bearer_hash),
                   MIN(after >> OFFSET_BITS, OFFSET_MAX),
                   after & OFFSET_MAX,
                   json_object()};
    call->stream = (Stream){"text/event-stream", next_events, flow_free, flow};
    return json_object();
}

const NamedHandler local_events[] = {{"get_events", get_events}, {NULL}};
