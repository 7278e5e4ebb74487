/* Gives the edge its listening sockets. The edge stays in the host's network namespace, and accepts
 * connections on sockets that were opened on the sandbox's loopback. For a published port
 * (--publish) it gets a socket on the host's loopback. The supervisor calls this while it builds
 * the sandbox. policy/egress/ports.h decides which ports there are. */
#pragma once

#include "edge/client.h"
#include "policy/policy.h"
#include "sandbox/sandbox.h"

/* Returns the ports to open inside the sandbox, as an array of LoopbackPort for the SandboxSpec. */
GArray *sockets_inner_ports(const Egress *egress);

/* Passes the sandbox's sockets to the edge, opens the published ports on the host, and waits until
 * the edge is ready. `sandbox` must have been made with the ports of sockets_inner_ports(). */
bool sockets_connect(const Policy *policy, Sandbox *sandbox, Edge *edge, GError **error);
