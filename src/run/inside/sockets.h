/* Opens the sockets that the policy calls for, in the sandbox and on the host, for the edge. */
#pragma once

#include "edge/client.h"
#include "policy/policy.h"
#include "sandbox/sandbox.h"

/* An array of LoopbackPort, for the SandboxSpec. */
GArray *sockets_inner_ports(const Egress *egress);

/* `sandbox` was made with those. Waits until the edge is ready. */
bool sockets_connect(const Policy *policy, Sandbox *sandbox, Edge *edge, GError **error);
