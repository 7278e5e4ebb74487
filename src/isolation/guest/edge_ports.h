/* Stands in for the edge inside a guest, which has no network device. postern-guest listens on the
 * loopback ports that the edge would have, and forwards each connection and each DNS query over the
 * link to the edge's real port on the host. */
#pragma once

#include "isolation/link/link.h"
#include "sandbox/loopback.h"

typedef struct EdgePorts EdgePorts;

/* Brings loopback up, and listens on each LoopbackPort in `ports`. At most one of them may be a
 * datagram port, and that one is taken to be for DNS. */
EdgePorts *edge_ports_open(const GArray *ports, Link *link, GError **error);

/* Appends the descriptors to wait for to `waits`, an array of struct pollfd. */
void edge_ports_wait(const EdgePorts *edge_ports, GArray *waits);

/* Forwards what has arrived. `events` points to the first pollfd that edge_ports_wait() appended,
 * after poll(2) has filled it in. */
void edge_ports_serve(EdgePorts *edge_ports, const struct pollfd *events);
