/* The source of connections: sockets that were opened inside the sandbox's network namespace,
 * and published ports. Nothing else in the edge knows where a connection comes from. */
#pragma once

#include "edge/proxy.h"

enum {
    CONNECTIONS_MAX = 512 /* at once; more wait in the backlog */
};

typedef struct Listeners Listeners;

Listeners *listeners_new(Proxy *proxy);

/* Takes `fd`, the socket for entry `index` of ports_plan(). */
bool listeners_add(Listeners *listeners, unsigned index, int fd, GError **error);
