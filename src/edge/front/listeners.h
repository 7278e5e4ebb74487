/* Accepts the edge's connections and DNS queries. The supervisor hands over listening sockets,
 * which were opened inside the sandbox's network namespace or, for a published port, on this
 * machine. Each new connection goes to the DNS server, a tunnel or inbound.h, according to its
 * socket. No other part of the edge knows where a connection comes from. main.c calls this. */
#pragma once

#include "edge/proxy.h"

enum {
    CONNECTIONS_MAX = 512 /* at once; more wait in the backlog */
};

typedef struct Listeners Listeners;

Listeners *listeners_new(Proxy *proxy);

/* Starts to serve `fd`, the socket for entry `index` of ports_plan(). Takes `fd`, even on
 * failure. */
bool listeners_add(Listeners *listeners, unsigned index, int fd, GError **error);

/* Call this when the policy has gained a rule. Later indexes are those of the new plan. */
void listeners_plan_again(Listeners *listeners);
