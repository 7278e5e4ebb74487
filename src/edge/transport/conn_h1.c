#include "edge/transport/conn_h1.h"

void conn_h1_init(ConnH1 *conn, const SideOps *ops, Wire *wire)
{
    *conn = (ConnH1){.side = {ops}, .wire = wire};
    http_head_init(&conn->head);
    http_head_init(&conn->trailers);
}

void conn_h1_clear(ConnH1 *conn)
{
    wire_free(conn->wire);
    http_head_clear(&conn->head);
    http_head_clear(&conn->trailers);
}

static H1Event parse(ConnH1 *conn, ConnH1Expects expects, Span *data)
{
    Span in = wire_input(conn->wire);
    size_t before = in.len;
    H1Event event;
    if (conn->parser.place != H1_AT_HEAD)
        event = h1_take_body(&conn->parser, &in, data, &conn->trailers);
    else if (expects == EXPECT_REQUEST)
        event = h1_take_request(&conn->parser, &in, &conn->head);
    else
        event =
            h1_take_response(&conn->parser, &in, expects == EXPECT_RESPONSE_TO_HEAD, &conn->head);
    wire_consume(conn->wire, before - in.len);
    conn->heard |= before > 0;
    return event;
}

H1Event conn_h1_read(ConnH1 *conn, ConnH1Expects expects, Span *data)
{
    for (;;) {
        H1Event event = parse(conn, expects, data);
        bool is_interim = expects != EXPECT_REQUEST && conn->head.status < 200;
        if (event == H1_END || (event == H1_HEAD && !conn->head.has_body && !is_interim))
            wire_assume_drained(conn->wire);
        if (event != H1_NEED_MORE)
            return event;

        WireResult result = wire_fill(conn->wire);
        if (result == WIRE_WAIT)
            return H1_NEED_MORE;
        if (result == WIRE_EOF && conn->parser.place == H1_AT_OPEN_BODY) {
            http_head_reset(&conn->trailers);
            return H1_END;
        }
        if (result != WIRE_OK) {
            conn->lost = true;
            conn->parser.problem = wire_problem(conn->wire);
            return H1_INVALID;
        }
    }
}

void conn_h1_data(Side *side, Span data)
{
    ConnH1 *conn = (ConnH1 *)side;
    if (conn->sends_chunks)
        h1_write_chunk_size(wire_output(conn->wire), data.len);
    wire_write(conn->wire, data);
    if (conn->sends_chunks)
        wire_write(conn->wire, span_of("\r\n"));
    wire_wake(conn->wire);
}

void conn_h1_end(Side *side, const HttpHead *trailers)
{
    ConnH1 *conn = (ConnH1 *)side;
    if (conn->sends_chunks)
        h1_write_last_chunk(wire_output(conn->wire), trailers);
    wire_wake(conn->wire);
}

bool conn_h1_is_full(const Side *side)
{
    return wire_is_full(((const ConnH1 *)side)->wire);
}

void conn_h1_resume(Side *side)
{
    wire_wake(((ConnH1 *)side)->wire);
}
