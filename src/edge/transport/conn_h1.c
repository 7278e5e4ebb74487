#include "edge/transport/conn_h1.h"

void link_h1_init(LinkH1 *link, const SideOps *ops, Wire *wire)
{
    *link = (LinkH1){.side = {ops}, .wire = wire};
    http_head_init(&link->head);
    http_head_init(&link->trailers);
}

void link_h1_clear(LinkH1 *link)
{
    wire_free(link->wire);
    http_head_clear(&link->head);
    http_head_clear(&link->trailers);
}

static H1Event parse(LinkH1 *link, LinkReads reads, Span *data)
{
    Span in = wire_input(link->wire);
    size_t before = in.len;
    H1Event event;
    if (link->parser.place != H1_AT_HEAD)
        event = h1_take_body(&link->parser, &in, data, &link->trailers);
    else if (reads == LINK_REQUEST)
        event = h1_take_request(&link->parser, &in, &link->head);
    else
        event = h1_take_response(&link->parser, &in, reads == LINK_RESPONSE_TO_HEAD, &link->head);
    wire_consume(link->wire, before - in.len);
    link->heard |= before > 0;
    return event;
}

H1Event link_h1_read(LinkH1 *link, LinkReads reads, Span *data)
{
    for (;;) {
        H1Event event = parse(link, reads, data);
        bool is_interim = reads != LINK_REQUEST && link->head.status < 200;
        if (event == H1_END || (event == H1_HEAD && !link->head.has_body && !is_interim))
            wire_rest(link->wire);
        if (event != H1_NEED_MORE)
            return event;

        WireResult result = wire_fill(link->wire);
        if (result == WIRE_WAIT)
            return H1_NEED_MORE;
        if (result == WIRE_EOF && link->parser.place == H1_AT_OPEN_BODY) {
            http_head_reset(&link->trailers);
            return H1_END;
        }
        if (result != WIRE_OK) {
            link->lost = true;
            link->parser.problem = wire_problem(link->wire);
            return H1_INVALID;
        }
    }
}

void link_h1_data(Side *side, Span data)
{
    LinkH1 *link = (LinkH1 *)side;
    if (link->sends_chunks)
        h1_write_chunk_size(wire_output(link->wire), data.len);
    wire_write(link->wire, data);
    if (link->sends_chunks)
        wire_write(link->wire, span_of("\r\n"));
    wire_wake(link->wire);
}

void link_h1_end(Side *side, const HttpHead *trailers)
{
    LinkH1 *link = (LinkH1 *)side;
    if (link->sends_chunks)
        h1_write_last_chunk(wire_output(link->wire), trailers);
    wire_wake(link->wire);
}

bool link_h1_is_full(const Side *side)
{
    return wire_is_full(((const LinkH1 *)side)->wire);
}

void link_h1_resume(Side *side)
{
    wire_wake(((LinkH1 *)side)->wire);
}
