/* The edge's ports as they are in a guest: what comes to one goes over the link to its twin. */
#pragma once

#include "isolation/link/link.h"
#include "sandbox/loopback.h"

typedef struct Inlets Inlets;

/* `ports` has LoopbackPort, of which one at most is for datagrams, and that one for DNS. */
Inlets *inlets_open(const GArray *ports, Link *link, GError **error);

/* Appends to an array of struct pollfd. The second call gets the first of those back. */
void inlets_wait(const Inlets *inlets, GArray *waits);
void inlets_serve(Inlets *inlets, const struct pollfd *events);
