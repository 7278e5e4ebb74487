/* The state that all connections of one edge process share. An edge serves one run, on one
 * libevent loop with no other OS thread, so nothing here is locked. proxy_setup.h fills it in.
 *
 * A request from the sandbox passes through these modules:
 *
 *   listeners ─▶ inbound ─▶ front end ─▶ exchange ─▶ back end ◀─ dial ◀─ resolver
 *    sockets      TLS       HTTP/1.1, 2  decision    HTTP/1.1, 2  TCP, TLS  DNS
 *
 * The "front" faces the sandbox and the "back" faces an upstream, which is a server outside.
 * Neither peer is trusted. The services are named here by their struct tags alone, so that each of
 * them can include this header. */
#pragma once

#include "policy/egress/egress.h"

#include <event2/event.h>

typedef struct {
    struct event_base *base;
    GError *fatal; /* set by proxy_fail() when the edge cannot go on */

    /* The run's policy. */
    Egress *egress;           /* the network rules */
    bool takes_rules;         /* `postern allow` can add to them */
    Egress *asks;             /* the requests that must wait for a person's approval */
    const GPtrArray *secrets; /* of Secret: all of the run's, such as a parent proxy's login */
    GPtrArray *credentials;   /* of Credential: the secrets that replace placeholders */
    GPtrArray *mcp_servers;   /* of McpServer */

    /* Services. */
    const struct ExchangeParts *exchange_parts;
    struct AgentTraffic *agent; /* NULL unless the run's command is a known coding agent */
    struct Door *door;
    struct ApprovalRequests *approvals; /* NULL if no request of this run needs an approval */
    struct DecisionLog *log;
    struct Tls *tls;
    struct Resolver *resolver;
    struct Resolver *parent_resolver;   /* looks up the name of a parent proxy, and no other */
    struct InnerSockets *inner_sockets; /* NULL unless a port of the sandbox is published */

    /* Upstream connections. */
    GQueue idle_upstreams; /* HTTP/1.1 ones that can be reused, the most recently used first */
    GQueue h2_upstreams;   /* all HTTP/2 ones, busy or idle */
    GQueue dials;          /* of Dial: connections being made to other machines */

    /* Totals over all connections. Each has a limit, which bounds the edge's memory. */
    size_t held_bytes;       /* request bodies that interceptors hold */
    size_t copied_bytes;     /* request bodies that are kept in case they must be sent again */
    unsigned client_streams; /* HTTP/2 streams that the sandbox has open */
    unsigned wide_streams;   /* upstream HTTP/2 streams whose receive window was enlarged */
    unsigned large_decoders; /* brotli and zstd responses that are being decompressed */
} Proxy;

/* Stops the event loop, after which the edge reports `error` and exits. Takes `error`. */
static inline void proxy_fail(Proxy *proxy, GError *error)
{
    g_clear_error(&proxy->fatal);
    proxy->fatal = error;
    event_base_loopbreak(proxy->base);
}
