/* What the two HTTP/1.1 ends have in common: the codec on a wire. */
#pragma once

#include "edge/transport/side.h"
#include "edge/transport/wire.h"
#include "http/h1.h"

/* The first member of each end, so that a Side is the end itself. */
typedef struct {
    Side side;
    Wire *wire;
    H1Parser parser;
    HttpHead head; /* the last one read */
    HttpHead trailers;
    bool lost;         /* H1_INVALID was for the connection's end, not for what came on it */
    bool heard;        /* some input has come since this was last cleared */
    bool sends_chunks; /* in the message being written */
} ConnH1;

typedef enum {
    EXPECT_REQUEST,
    EXPECT_RESPONSE,
    EXPECT_RESPONSE_TO_HEAD,
} ConnH1Expects;

/* Takes `wire`. */
void conn_h1_init(ConnH1 *conn, const SideOps *ops, Wire *wire);
void conn_h1_clear(ConnH1 *conn);

/* The next part of a message; H1_NEED_MORE means that the wire's handler will be called. *data is
 * valid until the next call. */
H1Event conn_h1_read(ConnH1 *conn, ConnH1Expects expects, Span *data);

/* For SideOps. */
void conn_h1_data(Side *side, Span data);
void conn_h1_end(Side *side, const HttpHead *trailers);
bool conn_h1_is_full(const Side *side);
void conn_h1_resume(Side *side);
