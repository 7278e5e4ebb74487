/* The interface through which the edge writes an HTTP message to a peer, whatever the HTTP version.
 *
 * Each request has two sides: the front end, which writes the response to the client in the
 * sandbox, and the back end, which writes the request to the upstream server. An HTTP/1.1
 * connection is a Side, and so is an HTTP/2 stream. exchange.c calls these functions. */
#pragma once

#include "http/head.h"

typedef struct Side Side;

/* These functions only buffer output and schedule work on the event loop. None of them frees the
 * side or calls back into the exchange, so the caller need not guard against either. */
typedef struct {
    /* Starts a message. A front end may be given 1xx heads before the final one. */
    void (*head)(Side *side, const HttpHead *head);
    /* Adds a piece of the body, which is never empty. */
    void (*data)(Side *side, Span data);
    /* Ends every message, even one with no body. `trailers` may be NULL. */
    void (*end)(Side *side, const HttpHead *trailers);
    /* Whether so much output is unsent that the caller must stop adding data. */
    bool (*is_full)(const Side *side);
    /* Tells the side to read from its peer again, because the opposite side is no longer full. */
    void (*resume)(Side *side);
    /* Gives up on the message, in such a way that the peer can tell that it is incomplete. */
    void (*abort)(Side *side);
} SideOps;

/* The first member of each struct that implements the interface. */
struct Side {
    const SideOps *ops;
};
