#include "edge/front/front_h2.h"

#include "edge/transport/conn_h2.h"

typedef struct {
    ConnH2 conn;
    Endpoint arrival;
    unsigned deadline_seconds; /* of the deadline that is set; 0 once a request has renewed it */
    bool may_hold_response;    /* the wire's unsent output may hold a closed stream's response */
} Front;

static void abort_response(Side *side)
{
    StreamH2 *stream = (StreamH2 *)side;
    stream->relayed = true;
    stream_h2_reset(stream, NGHTTP2_INTERNAL_ERROR);
}

/* The exchange starts in the next step, by when a stream that was reset at once is gone. */
static void take_head(StreamH2 *stream)
{
    stream->has_head = true;
    stream->relayed = !h2_block_to_request(&stream->block, &stream->head, stream->input_ended) ||
                      !stream->head.has_body;
}

static void start(StreamH2 *stream)
{
    Front *front = (Front *)stream->conn;
    const H1Parser *checks = &stream->block.checks;
    stream->started = true;
    front->deadline_seconds = 0;
    if (!checks->problem) {
        stream->exchange =
            exchange_start(front->conn.proxy, &front->arrival, &stream->side, &stream->head);
        return;
    }
    g_auto(Refusal) refusal = {0};
    refuse(&refusal, checks->too_large ? REFUSAL_TOO_LARGE : REFUSAL_MALFORMED, "%s",
           checks->problem);
    exchange_refuse_unread(front->conn.proxy, &front->arrival, &stream->side, &refusal);
}

static void relay_body(StreamH2 *stream)
{
    while (!stream->relayed && !stream->output_ended &&
           !exchange_request_must_wait(stream->exchange)) {
        Span piece = stream_h2_next_input(stream);
        if (piece.len > 0) {
            exchange_request_data(stream->exchange, piece);
            stream_h2_consume(stream, piece.len);
        } else if (stream->input_ended) {
            stream->relayed = true;
            exchange_request_end(stream->exchange, &stream->trailers);
        } else {
            return;
        }
    }
}

static void record_cut(ConnH2 *conn, Exchange *exchange, const char *problem)
{
    exchange_record_cut_off(conn->proxy, &((Front *)conn)->arrival, exchange, problem);
}

static void on_stream_refused(ConnH2 *conn)
{
    record_cut(conn, NULL, "too many HTTP/2 requests were open at once");
}

static void step(StreamH2 *stream)
{
    if (stream->closed) {
        /* A stream that was started and has no exchange has been logged as refused already. */
        if (stream->fault && (stream->exchange || !stream->started))
            record_cut(stream->conn, stream->exchange, stream->fault);
        ((Front *)stream->conn)->may_hold_response |= !stream->fault;
        exchange_free(stream->exchange);
        stream_h2_free(stream);
        return;
    }
    if (stream->has_head && !stream->started)
        start(stream);
    if (stream->exchange)
        relay_body(stream);
    /* RFC 9113 section 8.1 allows a reset instead, but curl 7.88 then loses the response. */
    for (Span piece; stream->output_ended && (piece = stream_h2_next_input(stream)).len > 0;)
        stream_h2_consume(stream, piece.len);
    if (stream->exchange && !stream_h2_is_full(&stream->side))
        exchange_front_has_room(stream->exchange);
}

static const SideOps ops = {stream_h2_head,    stream_h2_data,   stream_h2_end,
                            stream_h2_is_full, stream_h2_resume, abort_response};
static const RoleH2 role = {true, &ops, take_head, step, on_stream_refused};

/* Frames that belong to no request, such as PING, do not keep an idle connection open. */
static void update_deadline(Front *front)
{
    const StreamH2 *newest = g_queue_peek_tail(&front->conn.streams);
    unsigned seconds = !newest            ? FRONT_IDLE_SECONDS
                       : newest->has_head ? FRONT_SILENCE_SECONDS
                                          : FRONT_HEAD_SECONDS;
    if (seconds != front->deadline_seconds || seconds == FRONT_SILENCE_SECONDS)
        wire_set_deadline(front->conn.wire, seconds);
    front->deadline_seconds = seconds;
}

static void on_wire(void *owner)
{
    Front *front = owner;
    if (wire_timed_out(front->conn.wire))
        conn_h2_close(&front->conn, NGHTTP2_NO_ERROR,
                      front->deadline_seconds == FRONT_HEAD_SECONDS ? SLOW_HEAD_PROBLEM
                                                                    : SILENCE_PROBLEM);
    conn_h2_run(&front->conn);
    front->may_hold_response &= wire_has_output(front->conn.wire);
    if (!front->conn.problem) {
        update_deadline(front);
        return;
    }
    if (front->conn.fault && front->may_hold_response)
        record_cut(&front->conn, NULL, front->conn.fault);
    conn_h2_clear(&front->conn);
    g_free(front);
}

void front_h2_serve(Proxy *proxy, const Endpoint *arrival, Wire *wire)
{
    Front *front = g_new(Front, 1);
    *front = (Front){.arrival = *arrival};
    conn_h2_init(&front->conn, &role, proxy, wire);
    wire_set_owner(wire, on_wire, front);
}
