#include "edge/front/front_h1.h"

#include "edge/transport/conn_h1.h"

enum {
    /* A client that has only half closed cannot be told from one that has left. */
    HALF_CLOSED_SECONDS = 2,
    LINGER_SECONDS = 10,
};

/* What a connection is doing. on_wire() runs the step for the phase, until the phase stays the
 * same. */
typedef enum {
    FRONT_IDLE,
    FRONT_IN_HEAD,
    FRONT_IN_EXCHANGE,
    FRONT_SENDING,   /* flushing a response; the next request is not read until that is done */
    FRONT_CLOSING,   /* flushing the last response, and then shutting the connection */
    FRONT_LINGERING, /* dropping input until the client closes too */
    FRONT_GONE,
} Phase;

typedef struct {
    ConnH1 conn;
    Proxy *proxy;
    Endpoint arrival;
    Phase phase;
    Exchange *exchange;
    bool request_done;
    bool response_done;
    bool is_last;        /* the connection closes after this response */
    bool is_half_closed; /* by the client */
    bool ends_by_close;  /* the response has no framing, so its end is the connection's */
    bool cut_off;
} Front;

static void send_head(Side *side, const HttpHead *response)
{
    Front *front = (Front *)side;
    H1Parser *parser = &front->conn.parser;
    H1Framing framing = {0};
    if (response->status >= 200) {
        bool unsized = response->has_body && response->length == HTTP_LENGTH_UNKNOWN;
        front->ends_by_close = unsized && parser->is_old;
        front->is_last = !parser->keep_alive || !front->request_done || front->ends_by_close;
        front->conn.sends_chunks = framing.chunked = unsized && !parser->is_old;
        if (front->is_last || parser->is_old)
            framing.connection = front->is_last ? "close" : "keep-alive";
    } else if (response->status == 101) {
        h1_switch_protocols(parser);
        front->is_last = framing.upgrade = true;
        front->request_done = front->conn.sends_chunks = false;
    } else if (parser->is_old) {
        return; /* RFC 9110 section 15.2 */
    }
    h1_write_response(wire_output(front->conn.wire), response, framing);
    wire_wake(front->conn.wire);
}

static void send_end(Side *side, const HttpHead *trailers)
{
    ((Front *)side)->response_done = true;
    conn_h1_end(side, trailers);
}

static void abort_response(Side *side)
{
    Front *front = (Front *)side;
    front->response_done = front->is_last = front->cut_off = true;
    wire_wake(front->conn.wire);
}

static const SideOps ops = {send_head,       conn_h1_data,   send_end,
                            conn_h1_is_full, conn_h1_resume, abort_response};

static void enter(Front *front, Phase phase, unsigned seconds)
{
    front->phase = phase;
    wire_set_deadline(front->conn.wire, seconds);
}

static void explain(const Front *front, Refusal *refusal)
{
    const H1Parser *parser = &front->conn.parser;
    refuse(refusal, parser->too_large ? REFUSAL_TOO_LARGE : REFUSAL_MALFORMED, "%s",
           parser->problem);
}

static void read_head(Front *front)
{
    ConnH1 *conn = &front->conn;
    H1Event event = conn_h1_read(conn, EXPECT_REQUEST, NULL);
    front->request_done = event == H1_HEAD && !conn->head.has_body;
    front->response_done = false;
    if (event == H1_HEAD) {
        front->phase = FRONT_IN_EXCHANGE;
        front->exchange = exchange_start(front->proxy, &front->arrival, &conn->side, &conn->head);
    } else if (event == H1_INVALID && conn->lost) {
        front->phase = FRONT_GONE;
    } else if (event == H1_INVALID) {
        g_auto(Refusal) refusal = {0};
        explain(front, &refusal);
        exchange_refuse_unread(front->proxy, &front->arrival, &conn->side, &refusal);
        enter(front, FRONT_CLOSING, FRONT_IDLE_SECONDS);
    } else if (front->phase == FRONT_IDLE && conn->heard) {
        enter(front, FRONT_IN_HEAD, FRONT_HEAD_SECONDS);
    }
}

/* False if the client has left. */
static bool relay_body(Front *front)
{
    while (!front->request_done && !front->response_done &&
           !exchange_request_must_wait(front->exchange)) {
        Span data;
        H1Event event = conn_h1_read(&front->conn, EXPECT_REQUEST, &data);
        if (event == H1_DATA) {
            exchange_request_data(front->exchange, data);
        } else if (event == H1_END) {
            front->request_done = true;
            exchange_request_end(front->exchange, &front->conn.trailers);
        } else if (event == H1_INVALID && !front->conn.lost) {
            g_auto(Refusal) refusal = {0};
            explain(front, &refusal);
            exchange_refuse(front->exchange, &refusal);
        } else {
            return event == H1_NEED_MORE;
        }
    }
    return true;
}

/* A client's leaving must be noticed, so that the upstream stops working for it and its place is
 * free again, even while what it has sent is not being read. */
static WireResult watch_client(Front *front)
{
    Wire *wire = front->conn.wire;
    return front->request_done && wire_input(wire).len == 0 ? wire_fill(wire)
                                                            : wire_peer_state(wire);
}

static void run_exchange(Front *front)
{
    Wire *wire = front->conn.wire;
    if (!relay_body(front)) {
        front->phase = FRONT_GONE;
        return;
    }
    if (front->response_done) {
        front->conn.heard = false;
        enter(front, front->is_last ? FRONT_CLOSING : FRONT_SENDING, FRONT_SILENCE_SECONDS);
        return;
    }
    WireResult client = wire_flush(wire) == WIRE_FAILED ? WIRE_FAILED : watch_client(front);
    if (client == WIRE_FAILED) {
        front->phase = FRONT_GONE;
        return;
    }
    front->is_half_closed = client == WIRE_EOF;
    wire_set_deadline(wire, front->is_half_closed ? HALF_CLOSED_SECONDS : FRONT_SILENCE_SECONDS);
    if (!wire_is_full(wire))
        exchange_front_has_room(front->exchange);
}

/* The exchange lasts until its response has left, so that a cut can still be recorded. */
static void move_on_when_sent(Front *front, WireResult sent, Phase next, unsigned seconds)
{
    if (sent == WIRE_OK) {
        g_clear_pointer(&front->exchange, exchange_free);
        enter(front, next, seconds);
    } else if (sent == WIRE_FAILED) {
        front->phase = FRONT_GONE;
    }
}

static void finish_sending(Front *front)
{
    move_on_when_sent(front, wire_flush(front->conn.wire), FRONT_IDLE, FRONT_IDLE_SECONDS);
}

static void close_gently(Front *front)
{
    if (front->cut_off && front->ends_by_close)
        front->phase = FRONT_GONE;
    else
        move_on_when_sent(front, wire_shut(front->conn.wire, !front->cut_off), FRONT_LINGERING,
                          LINGER_SECONDS);
}

/* To close with input unread would reset the connection, and the client could lose the response
 * (RFC 9112 section 9.6). */
static void linger(Front *front)
{
    Wire *wire = front->conn.wire;
    WireResult result;
    do
        wire_consume(wire, wire_input(wire).len);
    while ((result = wire_fill(wire)) == WIRE_OK);
    if (result != WIRE_WAIT)
        front->phase = FRONT_GONE;
}

/* Why the edge is dropping a request that is under way; NULL if none is, or if the client left. */
static const char *find_fault(const Front *front, Phase phase)
{
    const Wire *wire = front->conn.wire;
    if (phase == FRONT_IN_HEAD && wire_timed_out(wire))
        return SLOW_HEAD_PROBLEM;
    if (!front->exchange)
        return NULL;
    if (wire_timed_out(wire))
        return front->is_half_closed ? NULL : SILENCE_PROBLEM;
    return wire_tls_reason(wire) ? wire_problem(wire) : NULL;
}

static void end(Front *front, Phase last_phase)
{
    const char *fault = find_fault(front, last_phase);
    if (fault)
        exchange_record_cut_off(front->proxy, &front->arrival, front->exchange, fault);
    /* An orderly close would pass for the end of the body. */
    if (front->exchange && front->ends_by_close)
        wire_reset(front->conn.wire);
    exchange_free(front->exchange);
    conn_h1_clear(&front->conn);
    g_free(front);
}

static void on_wire(void *owner)
{
    static void (*const steps[])(Front *) = {
        [FRONT_IDLE] = read_head,           [FRONT_IN_HEAD] = read_head,
        [FRONT_IN_EXCHANGE] = run_exchange, [FRONT_SENDING] = finish_sending,
        [FRONT_CLOSING] = close_gently,     [FRONT_LINGERING] = linger,
    };
    Front *front = owner;
    Phase before = front->phase;
    if (wire_timed_out(front->conn.wire))
        front->phase = FRONT_GONE;
    while (front->phase != FRONT_GONE) {
        before = front->phase;
        steps[before](front);
        if (front->phase == before)
            return;
    }
    end(front, before);
}

void front_h1_serve(Proxy *proxy, const Endpoint *arrival, Wire *wire)
{
    Front *front = g_new(Front, 1);
    *front = (Front){.proxy = proxy, .arrival = *arrival};
    conn_h1_init(&front->conn, &ops, wire);
    /* The end of the handshake may still be unsent. */
    enter(front, FRONT_SENDING, FRONT_IDLE_SECONDS);
    wire_set_owner(wire, on_wire, front);
}
