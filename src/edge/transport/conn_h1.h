/* An HTTP/1.1 connection of the edge: the parser and writer of http/h1.h, joined to a socket
 * (wire.h). The front end, which faces the sandbox, and the back end, which faces an upstream
 * server, are both built on it. The peer is untrusted. */
#pragma once

#include "edge/transport/side.h"
#include "edge/transport/wire.h"
#include "http/h1.h"

/* The first member of each end's own struct, so that a pointer to its Side is a pointer to the
 * end. */
typedef struct {
    Side side;
    Wire *wire;
    H1Parser parser;
    HttpHead head; /* the last one read */
    HttpHead trailers;
    bool lost;         /* H1_INVALID was returned because the connection ended, not for bad input */
    bool heard;        /* some input has come since the owner last cleared this */
    bool sends_chunks; /* the message being written has a chunked body */
} ConnH1;

/* The kind of message that is read next. A response to HEAD has no body, whatever its fields
 * say. */
typedef enum {
    EXPECT_REQUEST,
    EXPECT_RESPONSE,
    EXPECT_RESPONSE_TO_HEAD,
} ConnH1Expects;

/* Takes `wire`. */
void conn_h1_init(ConnH1 *conn, const SideOps *ops, Wire *wire);
void conn_h1_clear(ConnH1 *conn);

/* Reads the next part of a message. H1_HEAD fills conn->head, H1_DATA sets *data until the next
 * call, and H1_END fills conn->trailers. After H1_NEED_MORE, the wire's handler is called when more
 * has come. After H1_INVALID, conn->parser.problem says why. */
H1Event conn_h1_read(ConnH1 *conn, ConnH1Expects expects, Span *data);

/* The members of SideOps (side.h) that both ends share. */
void conn_h1_data(Side *side, Span data);
void conn_h1_end(Side *side, const HttpHead *trailers);
bool conn_h1_is_full(const Side *side);
void conn_h1_resume(Side *side);
