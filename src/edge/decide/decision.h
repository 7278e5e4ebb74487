/* Applies a run's network policy to one HTTP request from the sandbox, and to its response,
 * whatever HTTP version carries them. exchange.c calls it. Both messages are untrusted. No I/O.
 *
 * decide_request() makes the host and path canonical, so that what is judged is what is sent. A
 * request to a forge (a git host, such as GitHub) is then routed by the door (door/route.h). Any
 * other is matched against the network rules, stripped of its fields if the host is read-only, and
 * given real credentials for its placeholders (broker.h). The response from a host that has a
 * credential is scrubbed: the real value is overwritten wherever it appears. */
#pragma once

#include "edge/decide/broker.h"
#include "edge/decide/refusal.h"

/* Where a connection goes. An `arrival` is the Endpoint that a client in the sandbox connected to;
 * its `host` is the TLS server name, or empty if there is none. */
typedef struct {
    Host host;
    uint16_t port;
    bool tls;
    bool offer_h2; /* whether dial_start() offers HTTP/2 to the server */
} Endpoint;

static inline bool endpoint_equal(const Endpoint *a, const Endpoint *b)
{
    return a->port == b->port && a->tls == b->tls && host_equal(&a->host, &b->host);
}

/* What was decided about one request, and what is needed to check its response. */
typedef struct {
    Endpoint destination; /* its host is empty if the request names no valid one */
    GString *target;      /* the canonical path and query; empty if the request's are invalid */
    char *authority;      /* the canonical HOST[:PORT], for the Host field */
    /* A model gateway's real HOST[:PORT], sent in place of its alias; or NULL. */
    char *gateway_authority;
    Refusal refusal; /* why the request or its response must not pass */
    DoorRoute route;
    /* If the door is to serve the request: the hash of the run's bearer token as the request showed
     * it, which has not been checked yet. Otherwise NULL. */
    char *bearer_hash;
    Locked *locked; /* the run's lockfile packages, if only they allow the request; borrowed */
    bool websocket; /* the request asks to open a WebSocket */
    bool read_only; /* the request may only download, and has lost its other fields */
    const char *credential; /* the name of the credential that was put in, or NULL */
    GPtrArray *real_values; /* of Secret: the rewritten field values, which the request borrows */
    GPtrArray *scrubs;      /* of Scrub, borrowed: secrets to hide in the response; or NULL */
} Decision;

/* Judges `request`. If it may go, rewrites it to what is to be sent, which borrows from *decision.
 * Otherwise returns false with decision->refusal set. Clear *decision in both cases. `egress` has
 * the network rules, `credentials` is of Credential, and `access` is what the run may do at the
 * door. If `access` is NULL, no host is treated as a forge. */
bool decide_request(const Egress *egress, const Access *access, const GPtrArray *credentials,
                    const Endpoint *arrival, HttpHead *request, Decision *decision);

/* Whether `name` is a field, such as X-HTTP-Method-Override, that some servers obey in place of the
 * method, path or host that was judged. */
bool decision_overrides_route(Span name);

/* Makes `request` ask for a response that can be scrubbed: not a range, and not compressed. */
void decision_ask_for_plain(HttpHead *request);

/* Removes from a request's trailers the fields that could get around the decision on its head. */
void decide_request_trailers(const Decision *decision, HttpHead *trailers);

/* Checks and scrubs the head or the trailers of a response. False, with decision->refusal set, if
 * the response must not reach the sandbox. */
bool decide_response(Decision *decision, HttpHead *response);

void decision_clear(Decision *decision);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Decision, decision_clear)
