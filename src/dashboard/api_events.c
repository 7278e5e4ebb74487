/* The API's stream of server-sent events for a local run. There is no table of events, as a
 * server has: they are made by polling the run's files as those grow.
 *
 * An event's id holds two offsets: how much of the output log and of the network log has been
 * sent. A client that reconnects can therefore go on from its last id. The status and the
 * approvals have no history, so each stream starts with their present state and then sends each
 * change. */
#include "server/api/events.h"

#include "base/fd.h"
#include "dashboard/local.h"
#include "state/record_file.h"
#include "state/state.h"

#include <fcntl.h>
#include <poll.h>

enum {
    POLL_INTERVAL_MS = 100,
    PIECE_BYTES = 64 * 1024,
    OFFSET_BITS = 31,
    OFFSET_MAX = G_MAXINT32, /* the rest of a longer log is not sent */
};

typedef struct {
    Local *local;
    char *run;
    char *bearer_hash; /* of the client's token or cookie; checked again at each poll */
    gint64 output_at;
    gint64 network_at;
    json_t *last_sent; /* the text last sent for the status, and for each approval by its id */
    gint64 last_write_us;
} EventStream;

static void event_stream_free(void *data)
{
    EventStream *events = data;
    g_free(events->run);
    g_free(events->bearer_hash);
    json_decref(events->last_sent);
    g_free(events);
}

/* Appends one event to `piece`. The event's time is that of the last write to the run's `file`. */
static void append_event(const EventStream *events, GString *piece, const char *type,
                         const char *file, Span data)
{
    sse_append(piece, events->output_at << OFFSET_BITS | events->network_at, type,
               json_pack("{s:I}", "time", local_written_ms(events->local, events->run, file)),
               data);
}

/* Appends an event for `value` unless that value was the last one sent. Takes ownership of
 * `value`. */
static void append_if_new(EventStream *events, GString *piece, const char *type, const char *file,
                          json_t *value)
{
    const char *key = json_get_string(value, "id") ?: type;
    g_autofree char *text = json_print(value, false);
    if (!json_member_is(events->last_sent, key, text))
        append_event(events, piece, type, file, span_of(text));
    json_object_set_new(events->last_sent, key, json_string(text));
    json_decref(value);
}

static void append_status(EventStream *events, GString *piece, const Record *record)
{
    g_autoptr(json_t) run = local_present(events->local, record);
    append_if_new(events, piece, "status", RUN_RECORD,
                  call_pick(run, "status reason exit_code attempts"));
}

static Span read_at(const EventStream *events, const char *file, gint64 at,
                    char buffer[PIECE_BYTES])
{
    g_autofree char *path = state_run_path(events->local->state, events->run, file);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t count = fd < 0 ? 0 : pread(fd, buffer, (size_t)MIN(OFFSET_MAX - at, PIECE_BYTES), at);
    return (Span){buffer, (size_t)MAX(count, 0)};
}

/* An incomplete UTF-8 character at the end is left for the next event. Otherwise the whole event
 * would be treated as binary. */
static void append_output(EventStream *events, GString *piece, bool has_ended)
{
    char buffer[PIECE_BYTES];
    Span bytes = read_at(events, RUN_OUTPUT, events->output_at, buffer);
    const char *end = NULL;
    if ((!has_ended || bytes.len == PIECE_BYTES) && !g_utf8_validate_len(buffer, bytes.len, &end)) {
        size_t rest = (size_t)(buffer + bytes.len - end);
        if (rest < (size_t)g_utf8_skip[(guchar)*end])
            bytes.len -= rest;
    }
    events->output_at += (gint64)bytes.len;
    if (bytes.len > 0)
        append_event(events, piece, "stdout", RUN_OUTPUT, bytes);
}

static void append_network(EventStream *events, GString *piece)
{
    char buffer[PIECE_BYTES];
    Span lines = read_at(events, RUN_DECISIONS, events->network_at, buffer);
    const char *last = memrchr(buffer, '\n', lines.len);
    if (!last && lines.len < PIECE_BYTES)
        return;
    lines.len = last ? (size_t)(last + 1 - buffer) : lines.len;
    events->network_at += (gint64)lines.len;
    append_event(events, piece, "network", RUN_DECISIONS, lines);
}

static bool is_signed_in(const EventStream *events)
{
    g_autoptr(Db) db = db_new(events->local->server.pool);
    g_auto(Actor) actor = {0};
    return actor_of_token(&actor, db, events->bearer_hash);
}

/* The record is read before the logs: once it says that the run has ended, the logs are
 * complete. */
static StreamStep next_events(void *data, GString *piece)
{
    EventStream *events = data;
    g_autoptr(Record) record = record_load(events->local->state, events->run, NULL);
    if (!record || !is_signed_in(events))
        return STREAM_BROKEN;
    bool has_ended = record_has_ended(record);
    if (!has_ended)
        append_status(events, piece, record);
    append_output(events, piece, has_ended);
    append_network(events, piece);
    const json_t *approvals = record->approvals;
    for (size_t i = 0; i < json_array_size(approvals); i++)
        append_if_new(events, piece, "approval", "approvals",
                      call_pick(json_array_get(approvals, i), "id outcome"));
    if (has_ended && piece->len == 0) {
        append_status(events, piece, record);
        return STREAM_END;
    }
    if (!sse_keep_alive(piece, &events->last_write_us))
        poll(&(struct pollfd){events->local->server.forge.stop_fd, POLLIN}, 1, POLL_INTERVAL_MS);
    return STREAM_MORE;
}

static json_t *get_events(Call *call, GError **error)
{
    gint64 after = 0;
    g_autofree char *id = local_find_id(call, error);
    if (!id || !sse_read_last_id(call, &after, error))
        return NULL;
    EventStream *events = g_new(EventStream, 1);
    *events = (EventStream){local_of(call),
                            g_strdup(id),
                            g_strdup(call->bearer_hash),
                            MIN(after >> OFFSET_BITS, OFFSET_MAX),
                            after & OFFSET_MAX,
                            json_object()};
    call->stream = (Stream){"text/event-stream", next_events, event_stream_free, events};
    return json_object();
}

const NamedHandler local_events[] = {{"get_events", get_events}, {NULL}};
