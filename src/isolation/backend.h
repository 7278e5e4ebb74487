/* The ways to hold a run. Each makes the sandbox that a spec describes, and the supervisor cannot
 * tell them apart afterwards. One that is not available is an error; nothing takes its place. */
#pragma once

#include "policy/config/isolation.h"
#include "sandbox/sandbox.h"

/* Whether this machine has what it takes. An error names what is missing, and the mend. */
bool backend_check(const Isolation *isolation, GError **error);

/* `scratch` is a writable directory of the spec's mounts that is on the disk. */
Sandbox *backend_create(const Isolation *isolation, const SandboxSpec *spec, const char *scratch,
                        GError **error);
