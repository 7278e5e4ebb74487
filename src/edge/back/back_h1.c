#include "edge/back/back_h1.h"

#include "edge/transport/conn_h1.h"

typedef struct {
    ConnH1 conn;
    Proxy *proxy;
    Endpoint destination;
    Exchange *exchange; /* NULL while the connection is in the pool or about to be freed */
    GList pool_link;
    bool in_pool;
    bool was_idle;
    bool request_done;
    bool switched;
    ConnH1Expects expects;
} Back;

static void send_head(Side *side, const HttpHead *request)
{
    Back *back = (Back *)side;
    back->request_done = false;
    back->expects = span_is(request->method, "HEAD") ? EXPECT_RESPONSE_TO_HEAD : EXPECT_RESPONSE;
    back->conn.heard = false;
    back->conn.sends_chunks = request->has_body && request->length == HTTP_LENGTH_UNKNOWN;
    h1_write_request(wire_output(back->conn.wire), request);
    wire_wake(back->conn.wire);
}

static void send_end(Side *side, const HttpHead *trailers)
{
    ((Back *)side)->request_done = true;
    conn_h1_end(side, trailers);
}

static void leave_pool(Back *back)
{
    if (back->in_pool)
        g_queue_unlink(&back->proxy->idle_upstreams, &back->pool_link);
    back->in_pool = false;
}

static void retire(Side *side)
{
    Back *back = (Back *)side;
    back->exchange = NULL;
    leave_pool(back);
    wire_wake(back->conn.wire);
}

static const SideOps ops = {send_head,       conn_h1_data,   send_end,
                            conn_h1_is_full, conn_h1_resume, retire};

/* Whether an idle connection is still open and has no input. Bytes that nobody asked for would be
 * taken for the next response. */
static bool is_quiet(Back *back)
{
    return wire_input(back->conn.wire).len == 0 && wire_fill(back->conn.wire) == WIRE_WAIT;
}

static void finish_response(Back *back, HttpHead *trailers)
{
    exchange_response_end(g_steal_pointer(&back->exchange), trailers);
    if (!back->conn.parser.keep_alive || !back->request_done ||
        wire_flush(back->conn.wire) != WIRE_OK)
        return;
    GQueue *pool = &back->proxy->idle_upstreams;
    if (pool->length == POOL_SIZE_MAX)
        retire(g_queue_peek_tail(pool));
    g_queue_push_head_link(pool, &back->pool_link);
    back->in_pool = back->was_idle = true;
    wire_set_deadline(back->conn.wire, POOL_IDLE_SECONDS);
}

static void take_head(Back *back)
{
    HttpHead *response = &back->conn.head;
    if (response->status == 101) {
        h1_switch_protocols(&back->conn.parser);
        back->switched = true;
        back->request_done = false;
    }
    exchange_response_head(back->exchange, response);
    if (back->exchange && response->status >= 200 && !response->has_body)
        finish_response(back, NULL);
}

static void run_exchange(Back *back)
{
    ConnH1 *conn = &back->conn;
    if (back->switched && back->request_done)
        wire_shut(conn->wire, true);
    /* A server that stops reading may still have said why, so a failure here is not the end. */
    if (wire_flush(conn->wire) != WIRE_FAILED && !wire_is_full(conn->wire))
        exchange_back_has_room(back->exchange);

    while (back->exchange && !exchange_response_must_wait(back->exchange)) {
        Span data;
        H1Event event = conn_h1_read(conn, back->expects, &data);
        if (event == H1_NEED_MORE)
            return;
        if (event == H1_HEAD)
            take_head(back);
        else if (event == H1_DATA)
            exchange_response_data(back->exchange, data);
        else if (event == H1_END)
            finish_response(back, &conn->trailers);
        else
            exchange_upstream_failed(back->exchange, conn->parser.problem,
                                     back->was_idle && !conn->heard ? UPSTREAM_WAS_STALE
                                                                    : UPSTREAM_BROKE);
    }
}

static void on_wire(void *owner)
{
    Back *back = owner;
    if (back->exchange)
        run_exchange(back);
    if (back->exchange || (back->in_pool && !wire_timed_out(back->conn.wire) && is_quiet(back)))
        return;
    leave_pool(back);
    conn_h1_clear(&back->conn);
    g_free(back);
}

static Side *assign(Back *back, Exchange *exchange)
{
    /* The front end keeps time for the exchange. */
    wire_set_deadline(back->conn.wire, 0);
    back->exchange = exchange;
    return &back->conn.side;
}

Side *back_h1_new(Proxy *proxy, const Endpoint *destination, Wire *wire, Exchange *exchange)
{
    Back *back = g_new(Back, 1);
    *back = (Back){.proxy = proxy, .destination = *destination, .pool_link = {.data = back}};
    conn_h1_init(&back->conn, &ops, wire);
    wire_set_owner(wire, on_wire, back);
    return assign(back, exchange);
}

Side *back_h1_reuse(Proxy *proxy, const Endpoint *destination, bool probe, Exchange *exchange)
{
    for (GList *at = proxy->idle_upstreams.head, *next; at; at = next) {
        Back *back = at->data;
        next = at->next;
        if (!endpoint_equal(&back->destination, destination))
            continue;
        leave_pool(back);
        if (probe)
            wire_assume_readable(back->conn.wire);
        if (is_quiet(back))
            return assign(back, exchange);
        retire(&back->conn.side);
    }
    return NULL;
}
