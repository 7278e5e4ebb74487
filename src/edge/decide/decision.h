/* What becomes of one request and of its response, whatever protocol carries them. No I/O. */
#pragma once

#include "edge/decide/broker.h"
#include "edge/decide/refusal.h"

/* Where a connection goes. On arrival, `host` is the TLS server name, or empty if there is none. */
typedef struct {
    Host host;
    uint16_t port;
    bool tls;
    bool offer_h2; /* for dial_start() */
} Endpoint;

static inline bool endpoint_equal(const Endpoint *a, const Endpoint *b)
{
    return a->port == b->port && a->tls == b->tls && host_equal(&a->host, &b->host);
}

typedef struct {
    Endpoint destination; /* its host is empty if the request names no valid one */
    GString *target;      /* canonical; empty if the request has no valid one */
    char *authority;
    char *gateway_authority; /* sent in its place, if that is a gateway's alias; or NULL */
    Refusal refusal;
    DoorRoute route;
    char *bearer_hash;      /* of what it shows, if it is the door's to carry out; else NULL */
    Locked *locked;         /* borrowed; NULL unless it is allowed as a locked package */
    bool websocket;         /* it asks to become one */
    bool read_only;         /* no other kind of rule allows it */
    const char *credential; /* the name of one that was put in, or NULL */
    GPtrArray *real_values; /* of Secret: the field values that hold one */
    GPtrArray *scrubs;      /* of Scrub, borrowed; NULL unless the host is brokered */
} Decision;

/* If the request may go, rewrites it to what is sent, which then borrows from *decision. Otherwise
 * false, with `refusal` set. *decision must be cleared either way. With no `access`, no host is a
 * forge. */
bool decide_request(const Egress *egress, const Access *access, const GPtrArray *credentials,
                    const Endpoint *arrival, HttpHead *request, Decision *decision);

/* Some servers obey these fields in place of the method, path or host that was judged. */
bool decision_overrides_route(Span name);

/* Has the request ask for a response that can be scrubbed: whole, and in no coding. */
void decision_ask_for_plain(HttpHead *request);

void decide_request_trailers(const Decision *decision, HttpHead *trailers);

/* Scrubs a response's head or trailers. False, with `refusal` set, if it must not pass. */
bool decide_response(Decision *decision, HttpHead *response);

void decision_clear(Decision *decision);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Decision, decision_clear)
