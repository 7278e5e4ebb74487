/* An exchange is one HTTP request from the sandbox and its response. It joins a front end, which
 * talks to the client, to a back end, which talks to the upstream server. The ends know one HTTP
 * version each and nothing of policy. Neither the client nor the server is trusted.
 *
 * 1. The front end reads a request head and calls exchange_start(), which has the request judged
 *    (decide/decision.h). A refusal is logged and answered at once.
 * 2. An interceptor (intercept/interceptor.h) may hold the request, or answer it itself.
 * 3. The exchange reuses an upstream connection or dials one, logs the request, and sends it.
 * 4. The response is passed back, scrubbed: any real credential in it is overwritten.
 *
 * The front end owns the exchange. A back end points to it from step 3 until it ends the response,
 * reports a failure, or is aborted. Body data is pushed through and not queued here: before each
 * piece, the reading end asks whether it must wait, and if so stops until SideOps.resume is called.
 *
 * After a 101 response, the two directions of a WebSocket pass as the two bodies. */
#pragma once

#include "edge/decide/decision.h"
#include "edge/intercept/interceptor.h"
#include "edge/proxy.h"
#include "edge/transport/side.h"
#include "edge/transport/wire.h"

/* Limits that the HTTP/1.1 and HTTP/2 ends share. */
enum {
    FRONT_IDLE_SECONDS = 120,        /* for a client connection with no request under way */
    FRONT_HEAD_SECONDS = 20,         /* from the first byte of a request head to its last */
    FRONT_SILENCE_SECONDS = 60 * 60, /* during an exchange, with no byte moving either way */
    POOL_SIZE_MAX = 128,             /* idle upstream connections, for each HTTP version */
    POOL_IDLE_SECONDS = 30,          /* before an idle upstream connection is closed */
};

/* What is logged when FRONT_HEAD_SECONDS or FRONT_SILENCE_SECONDS runs out. */
#define SLOW_HEAD_PROBLEM "the request's head took over 20 seconds"
#define SILENCE_PROBLEM "nothing was sent or read for an hour"

typedef struct Exchange Exchange;

/* How an exchange gets a back end of one HTTP version; see back/back_h1.h. */
typedef struct {
    Side *(*open)(Proxy *proxy, const Endpoint *destination, Wire *wire, Exchange *exchange);
    Side *(*reuse)(Proxy *proxy, const Endpoint *destination, bool probe, Exchange *exchange);
} BackEnd;

/* Makes the interceptor for an allowed request, or returns NULL if the request needs none. */
typedef Interceptor *(*InterceptorNew)(Proxy *proxy, Exchange *exchange, HttpHead *request,
                                       Decision *decision);

/* The modules that an exchange hands work to. They call the functions below in turn, so the
 * exchange reaches them through this table, which proxy_setup.c fills in. */
typedef struct ExchangeParts {
    BackEnd h1;
    BackEnd h2;
    InterceptorNew intercept_at_door;   /* for a request that the door serves */
    InterceptorNew intercept_elsewhere; /* for every other request */
} ExchangeParts;

/* Called by front ends. */

/* Starts an exchange for `request`, which is rewritten in place and must outlive the exchange.
 * `arrival` is the port and TLS server name that the client connected to. If the request is
 * refused, the refusal is written to `front` before this returns. Never returns NULL. */
Exchange *exchange_start(Proxy *proxy, const Endpoint *arrival, Side *front, HttpHead *request);
void exchange_free(Exchange *exchange);

/* Whether the front end must stop reading the request body until it is resumed. */
bool exchange_request_must_wait(Exchange *exchange);

/* Pass on the request body. Call them only if the request has a body, and only after
 * exchange_request_must_wait() has returned false. */
void exchange_request_data(Exchange *exchange, Span data);
void exchange_request_end(Exchange *exchange, HttpHead *trailers);

/* Ends the exchange early, and logs why. The client is sent `refusal` as a response, or in a
 * WebSocket's Close frame. If a response has already begun, the front end is aborted instead. */
void exchange_refuse(Exchange *exchange, const Refusal *refusal);

/* Logs that the front end is dropping its client because of `problem`. `exchange` is NULL if no
 * request had been read. Not for a client that leaves by itself, which is no failure. */
void exchange_record_cut_off(Proxy *proxy, const Endpoint *arrival, Exchange *exchange,
                             const char *problem);

/* Reports that the front end is not full, so more of the response can be passed to it. */
void exchange_front_has_room(Exchange *exchange);

/* Logs and answers input that could not be parsed as a request, and so has no exchange. */
void exchange_refuse_unread(Proxy *proxy, const Endpoint *arrival, Side *front,
                            const Refusal *refusal);

/* Called by interceptors. */

/* Sends the request upstream. `body`, unless it is NULL, is sent in place of the client's body and
 * must outlive the exchange. */
void exchange_forward(Exchange *exchange, const GString *body);

/* Answers the client with status 200 and a body of the content type `type`; no upstream is asked.
 * `refusal` is NULL, or is logged: git and JSON-RPC expect their errors inside a 200 response. */
void exchange_respond(Exchange *exchange, const char *type, Span body, const Refusal *refusal);

/* Called by back ends. Any of these may abort the calling back end before it returns. */

/* Whether the back end must stop reading the response until it is resumed. */
bool exchange_response_must_wait(Exchange *exchange);

/* Pass on the response. Give data and the end only after exchange_response_must_wait() has returned
 * false. `trailers` may be NULL. */
void exchange_response_head(Exchange *exchange, HttpHead *response);
void exchange_response_data(Exchange *exchange, Span data);
void exchange_response_end(Exchange *exchange, HttpHead *trailers);

/* Reports that the back end, or an interceptor that was waiting, can take more request body. */
void exchange_back_has_room(Exchange *exchange);

/* What is known of a request whose back end has failed. */
typedef enum {
    UPSTREAM_BROKE,       /* nothing is known: the server may have acted on the request */
    UPSTREAM_WAS_STALE,   /* a reused connection ended before any byte of a response */
    UPSTREAM_UNPROCESSED, /* the server certainly did not act on the request */
} UpstreamFailure;

/* Sends the request again if that is safe, and otherwise ends the exchange with `problem`. */
void exchange_upstream_failed(Exchange *exchange, const char *problem, UpstreamFailure failure);
