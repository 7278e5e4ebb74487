/* One request and its response, between a front end (the sandbox's side) and a back end (the
 * upstream's). The exchange decides, records, finds an upstream and scrubs; the ends know a
 * protocol and nothing of policy.
 *
 * The front end owns the exchange. A back end holds it from attachment until it ends the response,
 * reports a failure, or is aborted. Data is pushed, and never queued here: a sender asks whether
 * the other end is full, and if so stops reading until it is resumed.
 *
 * After a 101 response, the two directions of a WebSocket pass as the two bodies. */
#pragma once

#include "edge/decide/decision.h"
#include "edge/proxy.h"

enum {
    FRONT_IDLE_SECONDS = 120,
    FRONT_HEAD_SECONDS = 20,         /* from its first byte to its last */
    FRONT_SILENCE_SECONDS = 60 * 60, /* in an exchange, with nothing moving either way */
    POOL_SIZE_MAX = 128,             /* upstream connections of each version that may be idle */
    POOL_IDLE_SECONDS = 30,
};

#define SLOW_HEAD_PROBLEM "the request's head took over 20 seconds"
#define SILENCE_PROBLEM "nothing was sent or read for an hour"

typedef struct Exchange Exchange;
typedef struct Side Side;

/* What an end is told. These only buffer and schedule: none frees its end or calls the exchange. */
typedef struct {
    void (*head)(Side *side, const HttpHead *head);    /* a front end may get 1xx heads first */
    void (*data)(Side *side, Span data);               /* never empty */
    void (*end)(Side *side, const HttpHead *trailers); /* follows every message; may get NULL */
    bool (*is_full)(const Side *side);
    void (*resume)(Side *side); /* the other end has room again */
    void (*abort)(Side *side);  /* the message will never be whole */
} SideOps;

struct Side {
    const SideOps *ops;
};

/* For front ends. `request` is rewritten, and must outlive the exchange. A refusal is sent to
 * `front` before this returns. */
Exchange *exchange_start(Proxy *proxy, const Endpoint *arrival, Side *front, HttpHead *request);
void exchange_free(Exchange *exchange);

/* Only if the request has a body, and only while this is false. */
bool exchange_request_must_wait(Exchange *exchange);
void exchange_request_data(Exchange *exchange, Span data);
void exchange_request_end(Exchange *exchange, HttpHead *trailers);

/* Ends the exchange early. The front end is sent the refusal, as a response or in a WebSocket's
 * Close frame, or is aborted if it is too late for that. */
void exchange_refuse(Exchange *exchange, const Refusal *refusal);

/* Records that the front end is cutting its client off, and why. With no exchange, the request had
 * not been read. A client that leaves by itself is no failure, and is not recorded. */
void exchange_record_cut_off(Proxy *proxy, const Endpoint *arrival, Exchange *exchange,
                             const char *problem);

/* The front end is not full. */
void exchange_front_has_room(Exchange *exchange);

/* Records and answers something that could not be read as a request. */
void exchange_refuse_unread(Proxy *proxy, const Endpoint *arrival, Side *front,
                            const Refusal *refusal);

/* For interceptors. The first finds an upstream; a `body` replaces the request's, and is borrowed.
 * The second answers with 200, and records `refusal` if there is one. */
void exchange_forward(Exchange *exchange, const GString *body);
void exchange_respond(Exchange *exchange, const char *type, Span body, const Refusal *refusal);

/* For back ends. Any of these may abort the caller. Data and the end are given only while the
 * first is false. */
bool exchange_response_must_wait(Exchange *exchange);
void exchange_response_head(Exchange *exchange, HttpHead *response);
void exchange_response_data(Exchange *exchange, Span data);
void exchange_response_end(Exchange *exchange, HttpHead *trailers);
void exchange_back_has_room(Exchange *exchange);

/* What is known of a request whose back end has failed. */
typedef enum {
    UPSTREAM_BROKE,       /* nothing: the server may have acted on it */
    UPSTREAM_WAS_STALE,   /* a connection that had been idle ended with no byte of a response */
    UPSTREAM_UNPROCESSED, /* the server says that it never acted on it */
} UpstreamFailure;

/* Sends the request again if that is safe, and otherwise ends the exchange. */
void exchange_upstream_failed(Exchange *exchange, const char *problem, UpstreamFailure failure);
