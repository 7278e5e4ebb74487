/* The edge's ports as they are in a guest: what comes to one goes over the link to its twin. */
#pragma once

#include "isolation/link/link.h"
#include "sandbox/loopback.h"

typedef struct EdgePorts EdgePorts;

/* `ports` has LoopbackPort, of which one at most is for datagrams, and that one for DNS. */
EdgePorts *edge_ports_open(const GArray *ports, Link *link, GError **error);

/* Appends to an array of struct pollfd. The second call gets the first of those back. */
void edge_ports_wait(const EdgePorts *edge_ports, GArray *waits);
void edge_ports_serve(EdgePorts *edge_ports, const struct pollfd *events);
