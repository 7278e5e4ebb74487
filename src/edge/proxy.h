/* What all the connections of the edge share. The edge has one thread, and one run.
 *
 *   listener ─▶ inbound ─▶ front end ─▶ exchange ─▶ back end ◀─ dial ◀─ resolver
 *    sockets     TLS        HTTP/1.1, 2  decision    HTTP/1.1, 2   TCP, TLS
 */
#pragma once

#include "policy/egress/egress.h"

#include <event2/event.h>

typedef struct {
    struct event_base *base;
    Egress *egress;
    GPtrArray *credentials;     /* of Credential */
    struct AgentTraffic *agent; /* or NULL */
    struct Door *door;
    GPtrArray *mcp_servers; /* of McpServer */
    Egress *asks;
    struct ApprovalRequests *approvals; /* NULL if nothing waits for approvals */
    size_t held_bytes;                  /* by interceptors */
    size_t copied_bytes;                /* by uploads */
    struct DecisionLog *log;
    struct Tls *tls;
    struct Resolver *resolver;
    struct Resolver *parent_resolver;   /* for a parent proxy's own name */
    struct InnerSockets *inner_sockets; /* NULL unless a port is published */
    const GPtrArray *secrets;           /* of Secret: a parent proxy's login is among them */
    GQueue idle_upstreams;              /* the most recently used first */
    GQueue h2_upstreams;
    GQueue dials;            /* those under way to other machines */
    unsigned client_streams; /* of HTTP/2, as are the next */
    unsigned wide_streams;
    unsigned large_decoders;
    GError *fatal; /* set, with the loop broken, when the edge cannot go on */
} Proxy;

/* Starts from a zeroed Proxy, and does what must come before confinement: reads files, and makes
 * the event loop. protocol.h describes `settings`. */
bool proxy_open(Proxy *proxy, json_t *settings, GError **error);

/* The part of proxy_open() that needs no settings: the event loop and the resolvers. */
bool proxy_open_loop(Proxy *proxy, GError **error);

/* Takes in the run's policy. `secrets` must outlive the proxy. */
bool proxy_configure(Proxy *proxy, json_t *settings, const GPtrArray *secrets, GError **error);

/* Takes `error`. */
static inline void proxy_fail(Proxy *proxy, GError *error)
{
    g_clear_error(&proxy->fatal);
    proxy->fatal = error;
    event_base_loopbreak(proxy->base);
}
