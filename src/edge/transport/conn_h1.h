/* What the two HTTP/1.1 ends have in common: the codec on a wire. */
#pragma once

#include "edge/exchange.h"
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
} LinkH1;

typedef enum {
    LINK_REQUEST,
    LINK_RESPONSE,
    LINK_RESPONSE_TO_HEAD,
} LinkReads;

/* Takes `wire`. */
void link_h1_init(LinkH1 *link, const SideOps *ops, Wire *wire);
void link_h1_clear(LinkH1 *link);

/* The next part of a message; H1_NEED_MORE means that the wire's handler will be called. *data is
 * valid until the next call. */
H1Event link_h1_read(LinkH1 *link, LinkReads reads, Span *data);

/* For SideOps. */
void link_h1_data(Side *side, Span data);
void link_h1_end(Side *side, const HttpHead *trailers);
bool link_h1_is_full(const Side *side);
void link_h1_resume(Side *side);
