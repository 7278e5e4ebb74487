#include "edge/back/back_h2.h"

#include "edge/transport/conn_h2.h"

typedef struct {
    ConnH2 conn;
    Endpoint destination;
    GList pool_link;
    bool is_idle;
} Back;

static void cancel(Side *side)
{
    StreamH2 *stream = (StreamH2 *)side;
    stream->exchange = NULL;
    stream_h2_reset(stream, NGHTTP2_CANCEL);
}

/* Passes a response head on at once, since the next head would overwrite that of a 1xx response. */
static void take_head(StreamH2 *stream)
{
    HttpHead *response = &stream->head;
    if (!stream->exchange)
        return;
    if (!h2_block_to_response(&stream->block, response, stream->input_ended,
                              stream->answers_head)) {
        exchange_upstream_failed(stream->exchange, stream->block.checks.problem, UPSTREAM_BROKE);
        return;
    }
    stream->has_head = response->status >= 200;
    exchange_response_head(stream->exchange, response);
}

/* nghttp2 also gives REFUSED_STREAM to the streams that a GOAWAY leaves out. */
static void report_failure(StreamH2 *stream)
{
    const char *conn_problem = stream->conn->problem;
    bool is_refused = stream->error_code == NGHTTP2_REFUSED_STREAM && !stream->has_head;
    const char *problem = stream->fault ?: conn_problem ?: "the server reset the stream";
    if (is_refused)
        problem = "the server turned the request away unprocessed";
    UpstreamFailure failure = UPSTREAM_BROKE;
    if (is_refused || !stream->head_is_sent)
        failure = UPSTREAM_UNPROCESSED;
    else if (conn_problem && stream->on_reused_conn && !stream->has_head)
        failure = UPSTREAM_WAS_STALE;
    exchange_upstream_failed(stream->exchange, problem, failure);
}

static void relay_response(StreamH2 *stream)
{
    for (Span piece; stream->exchange && (piece = stream_h2_next_input(stream)).len > 0;) {
        if (exchange_response_must_wait(stream->exchange))
            return;
        if (stream->head.has_body)
            exchange_response_data(stream->exchange, piece);
        stream_h2_consume(stream, piece.len);
    }
    if (!stream->exchange || (!stream->input_ended && !stream->closed) ||
        exchange_response_must_wait(stream->exchange))
        return;
    /* Node resets a stream after its last byte if the window has no room left to end it. */
    bool is_whole = stream->input_ended || stream->input_total == stream->head.length;
    if (!is_whole || !stream->has_head) {
        report_failure(stream);
        return;
    }
    exchange_response_end(g_steal_pointer(&stream->exchange),
                          stream->input_ended ? &stream->trailers : NULL);
    if (!stream->closed)
        cancel(&stream->side);
}

static void step(StreamH2 *stream)
{
    if (stream->exchange && !stream_h2_is_full(&stream->side))
        exchange_back_has_room(stream->exchange);
    if (stream->exchange)
        relay_response(stream);
    if (stream->closed && !stream->exchange)
        stream_h2_free(stream);
}

static const SideOps ops = {stream_h2_head,    stream_h2_data,   stream_h2_end,
                            stream_h2_is_full, stream_h2_resume, cancel};
static const RoleH2 role = {false, &ops, take_head, step};

/* Streams whose exchanges have gone do not count: the server may never read their resets. */
static bool has_exchange(const Back *back)
{
    for (const GList *at = back->conn.streams.head; at; at = at->next)
        if (((const StreamH2 *)at->data)->exchange)
            return true;
    return false;
}

static void on_wire(void *owner)
{
    Back *back = owner;
    ConnH2 *conn = &back->conn;
    GQueue *pool = &conn->proxy->h2_upstreams;
    if (wire_timed_out(conn->wire) || (back->is_idle && pool->length > POOL_SIZE_MAX))
        conn_h2_close(conn, NGHTTP2_NO_ERROR, "the connection was idle");
    conn_h2_run(conn);
    if (conn->problem && conn->streams.length == 0) {
        g_queue_unlink(pool, &back->pool_link);
        conn_h2_clear(conn);
        g_free(back);
    } else if (!back->is_idle && !has_exchange(back)) {
        back->is_idle = true;
        wire_set_deadline(conn->wire, POOL_IDLE_SECONDS);
        if (pool->length > POOL_SIZE_MAX)
            wire_wake(conn->wire);
    }
}

static Side *assign(Back *back, Exchange *exchange, bool reused)
{
    wire_set_deadline(back->conn.wire, 0);
    back->is_idle = false;
    StreamH2 *stream = stream_h2_new(&back->conn);
    stream->exchange = exchange;
    stream->on_reused_conn = reused;
    return &stream->side;
}

Side *back_h2_new(Proxy *proxy, const Endpoint *destination, Wire *wire, Exchange *exchange)
{
    Back *back = g_new(Back, 1);
    *back = (Back){.destination = *destination, .pool_link = {.data = back}};
    conn_h2_init(&back->conn, &role, proxy, wire);
    g_queue_push_tail_link(&proxy->h2_upstreams, &back->pool_link);
    wire_set_owner(wire, on_wire, back);
    return assign(back, exchange, false);
}

static bool has_room(const ConnH2 *conn)
{
    uint32_t allowed =
        nghttp2_session_get_remote_settings(conn->session, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
    return !conn->problem && !wire_timed_out(conn->wire) &&
           conn->streams.length < MIN(allowed, H2_STREAMS_MAX) &&
           nghttp2_session_check_request_allowed(conn->session);
}

/* What has come unread on an idle connection is most likely a GOAWAY. */
static bool is_quiet(Wire *wire)
{
    wire_assume_readable(wire);
    if (wire_input(wire).len == 0 && wire_fill(wire) == WIRE_WAIT)
        return true;
    wire_wake(wire);
    return false;
}

Side *back_h2_reuse(Proxy *proxy, const Endpoint *destination, bool probe, Exchange *exchange)
{
    for (GList *at = proxy->h2_upstreams.head; at; at = at->next) {
        Back *back = at->data;
        if (endpoint_equal(&back->destination, destination) && has_room(&back->conn) &&
            (!probe || !back->is_idle || is_quiet(back->conn.wire)))
            return assign(back, exchange, true);
    }
    return NULL;
}
