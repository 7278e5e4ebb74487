/* Works out which listening sockets a run's network policy needs, and which IP address each allowed
 * name resolves to inside the sandbox. The supervisor has the sockets opened and the edge serves
 * them; both call this module, so that they arrive at the same list. It does no I/O. */
#pragma once

#include "policy/egress/egress.h"

/* The address of the edge's DNS server, as the sandbox sees it. */
#define PORTS_DNS_ADDRESS "198.18.0.1"

/* What the edge does with a socket. */
typedef enum {
    SERVE_DNS,
    SERVE_WEB,    /* HTTP or TLS, for whichever host the client names */
    SERVE_TUNNEL, /* listens on the host's loopback for TUNNEL_PUBLISH, else in the sandbox */
    /* Not a port: the channel through which the edge gets connections to the sandbox's ports. */
    SERVE_INNER_SOCKETS,
} Service;

typedef struct {
    Service service;
    uint32_t address; /* IPv4, in host byte order; or 0 for ::1 */
    uint16_t port;
    bool datagram;        /* UDP in place of TCP */
    const Tunnel *tunnel; /* for SERVE_TUNNEL; borrowed from the policy */
} PlannedPort;

/* Returns a new array of PlannedPort. */
GArray *ports_plan(const Egress *egress);

/* Whether `plan` has an entry for the same socket as `port`. */
bool ports_plan_has(const GArray *plan, const PlannedPort *port);

/* Returns the IPv4 address, in host byte order, that `host` resolves to in the sandbox, or 0 if the
 * host is not allowed. */
uint32_t ports_address_of(const Egress *egress, const Host *host);
