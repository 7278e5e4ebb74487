/* The sockets that a run's policy calls for, and the addresses that names have inside. Pure: the
 * supervisor, which opens them, and the edge, which serves them, come to the same list. */
#pragma once

#include "policy/egress/egress.h"

#define PORTS_DNS_ADDRESS "198.18.0.1"

typedef enum {
    SERVE_DNS,
    SERVE_WEB,           /* HTTP or TLS, for whichever host the client names */
    SERVE_TUNNEL,        /* on the host's loopback for TUNNEL_PUBLISH, and otherwise inside */
    SERVE_INNER_SOCKETS, /* no port: the channel on which the edge gets connections to the inside */
} Service;

typedef struct {
    Service service;
    uint32_t address; /* IPv4, in host order; or 0 for ::1 */
    uint16_t port;
    bool datagram;
    const Tunnel *tunnel; /* for SERVE_TUNNEL; borrowed from the policy */
} PlannedPort;

/* An array of PlannedPort. */
GArray *ports_plan(const Egress *egress);

/* What the name resolves to inside, or 0 if it is not allowed. */
uint32_t ports_address_of(const Egress *egress, const Host *host);
