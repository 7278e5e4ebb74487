/* Opens a port for the edge in a sandbox that is already running. A short-lived child of the
 * supervisor enters the sandbox's network namespace, and passes the socket back. The child stays
 * out of the sandbox's process and mount namespaces, so the run cannot see it, and has no part in
 * this. */
#pragma once

#include "sandbox/loopback.h"

#include <sys/types.h>

/* Returns a socket that listens on `port` in the network namespace of `init`, or -1. `init` must be
 * a child of this process that has not been reaped. */
int late_port_listen(pid_t init, const LoopbackPort *port, GError **error);
