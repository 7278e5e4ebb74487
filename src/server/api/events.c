/* The API's handlers whose replies are streamed: a run's events, its logs and its files. */
#include "server/api/events.h"

#include "server/auth/guard.h"
#include "server/http/router.h"

enum {
    POLL_MS = 1000,
    KEEP_ALIVE_US = 15 * G_USEC_PER_SEC,
};

typedef struct {
    Server *server;
    Db *db;
    char *run;
    char *name;     /* a file's name, a log's event type, or the token's hash */
    json_int_t at;  /* the last event or part that was sent */
    json_int_t end; /* the last one that there is */
    json_int_t version;
    Listener *listener;
    gint64 spoke_us;
} Flow;

static void flow_free(void *data)
{
    Flow *flow = data;
    g_clear_pointer(&flow->listener, listener_free);
    db_free(flow->db);
    g_free(flow->run);
    g_free(flow->name);
    g_free(flow);
}

static Flow *flow_start(Call *call, const char *type, StreamStep (*next)(void *, GString *),
                        const char *name)
{
    Flow *flow = g_new(Flow, 1);
    *flow = (Flow){call->server, db_new(call->server->pool),
                   g_strdup(json_get_string(call->run, "id")), g_strdup(name)};
    call->stream = (Stream){type, next, flow_free, flow};
    return flow;
}

static void append(GString *piece, Span bytes)
{
    g_string_append_len(piece, bytes.data, (gssize)bytes.len);
}

/* All that a run wrote is parsed or quoted, so that none of it can pass for another event. */
static void describe(json_t *value, const char *type, Span data)
{
    if (g_str_equal(type, "network")) {
        json_object_set_new(value, "decisions", json_parse_lines(data));
    } else if (g_strv_contains((const char *const[]){"stdout", "stderr", "notice", NULL}, type)) {
        bool is_text = g_utf8_validate_len(data.data, data.len, NULL);
        g_autofree char *text =
            is_text ? span_dup(data) : g_base64_encode((const guchar *)data.data, data.len);
        json_object_set_new(value, is_text ? "text" : "base64", json_string(text));
    } else {
        json_object_update_new(value, json_parse(data, NULL));
    }
}

void sse_append(GString *piece, json_int_t id, const char *type, json_t *members, Span data)
{
    g_autoptr(json_t) value = members;
    describe(value, type, data);
    g_autofree char *text = json_print(value, false);
    g_string_append_printf(piece, "id: %lld\nevent: %s\ndata: %s\n\n", id, type, text);
}

bool sse_keep_alive(GString *piece, gint64 *spoke_us)
{
    if (piece->len == 0 && g_get_monotonic_time() - *spoke_us > KEEP_ALIVE_US)
        g_string_append(piece, ":\n\n");
    if (piece->len > 0)
        *spoke_us = g_get_monotonic_time();
    return piece->len > 0;
}

bool sse_read_last_id(const Call *call, gint64 *id, GError **error)
{
    const char *given = call_header(call, "Last-Event-ID") ?: call_query(call, "after");
    return g_ascii_string_to_signed(given ?: "0", 10, 0, G_MAXINT64, id, NULL) ||
           refuse(
               error, 400,
               "the parameter \"after\" and the header Last-Event-ID must be the id of an event, "
               "which is a number");
}

/* The reader's permissions are checked again for each batch, so a revoked token ends the stream. */
static StreamStep next_events(void *data, GString *piece)
{
    Flow *flow = data;
    db_reset(flow->db);
    g_auto(Actor) actor = {0};
    const json_t *run = actor_of_token(&actor, flow->db, flow->name)
                            ? guard_find_run(flow->db, &actor, flow->run)
                            : NULL;
    if (!run)
        return STREAM_BROKEN;
    if (flow->at >= json_get_integer(run, "events") && json_object_get(run, "ended"))
        return STREAM_END;
    const json_t *events =
        db_rows(flow->db, "SELECT * FROM events WHERE run = $1 AND seq > $2 ORDER BY seq LIMIT 16",
                TEXT(flow->run), NUMBER(flow->at));
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        flow->at = json_get_integer(event, "seq");
        sse_append(piece, flow->at, json_get_string(event, "type"),
                   call_pick(event, "time command"), db_bytes(event, "data"));
    }
    if (!sse_keep_alive(piece, &flow->spoke_us))
        listener_wait(flow->listener, POLL_MS);
    return STREAM_MORE;
}

static json_t *get_events(Call *call, GError **error)
{
    gint64 after = 0;
    if (!sse_read_last_id(call, &after, error))
        return NULL;
    Flow *flow = flow_start(call, "text/event-stream", next_events, call->bearer_hash);
    flow->at = after;
    flow->listener = notifier_listen(call->server->notifier, flow->run);
    return json_object();
}

static StreamStep next_of_log(void *data, GString *piece)
{
    Flow *flow = data;
    db_reset(flow->db);
    const json_t *events =
        db_rows(flow->db,
                "SELECT seq, data FROM events WHERE run = $1 AND seq > $2 AND seq <= $3 "
                "AND type LIKE $4 ORDER BY seq LIMIT 16",
                TEXT(flow->run), NUMBER(flow->at), NUMBER(flow->end), TEXT(flow->name));
    for (size_t i = 0; i < json_array_size(events); i++) {
        append(piece, db_bytes(json_array_get(events, i), "data"));
        flow->at = json_get_integer(json_array_get(events, i), "seq");
    }
    return db_failure(flow->db)          ? STREAM_BROKEN
           : json_array_size(events) > 0 ? STREAM_MORE
                                         : STREAM_END;
}

static json_t *get_log(Call *call, GError **error G_GNUC_UNUSED)
{
    flow_start(call, "application/octet-stream", next_of_log, "std%")->end =
        json_get_integer(call->run, "events");
    return json_object();
}

static json_t *get_network(Call *call, GError **error G_GNUC_UNUSED)
{
    flow_start(call, "application/jsonl", next_of_log, "network")->end =
        json_get_integer(call->run, "events");
    return json_object();
}

/* If a checkpoint replaces the file meanwhile, the reply breaks off. */
static StreamStep next_part(void *data, GString *piece)
{
    Flow *flow = data;
    db_reset(flow->db);
    if (flow->at == flow->end)
        return STREAM_END;
    const json_t *part =
        db_row(flow->db,
               "SELECT data FROM files WHERE run = $1 AND name = $2 AND version = $3 AND part = $4",
               TEXT(flow->run), TEXT(flow->name), NUMBER(flow->version), NUMBER(flow->at++));
    append(piece, db_bytes(part, "data"));
    return part ? STREAM_MORE : STREAM_BROKEN;
}

static json_t *send_file(Call *call, const char *name)
{
    const json_t *file = db_row(call->db,
                                "SELECT max(version) AS version, count(*) AS parts FROM files "
                                "WHERE run = $1 AND name = $2 AND version > 0",
                                FIELD(call->run, "id"), TEXT(name));
    Flow *flow = flow_start(call, "application/octet-stream", next_part, name);
    flow->version = json_get_integer(file, "version");
    flow->end = json_get_integer(file, "parts");
    return json_object();
}

static json_t *get_patch(Call *call, GError **error)
{
    if (!json_get_integer(call->run, "checkpoint"))
        return refuse(error, 409, "the run has no change set; its status is %s",
                      json_get_string(call->run, "status"));
    return json_member_is(call->run, "verdict", "error")
               ? refuse(error, 409, "the gate could not finish, so there is no patch")
               : send_file(call, "patch");
}

static json_t *get_file(Call *call, GError **error G_GNUC_UNUSED)
{
    return send_file(call, json_get_string(call->params, "file"));
}

const NamedHandler api_events[] = {{"get_events", get_events},   {"get_log", get_log},
                                   {"get_network", get_network}, {"get_patch", get_patch},
                                   {"get_file", get_file},       {NULL}};
