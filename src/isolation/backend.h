/* Builds a run's sandbox with the isolation back end that was chosen for it: namespaces, gVisor, a
 * VM, or none ("local"). Every back end returns the same kind of Sandbox, so the supervisor treats
 * them alike afterwards. A back end that is not available is an error; no other takes its place.
 *
 * policy/config/isolation.h has the facts about each back end, and makes the choice. */
#pragma once

#include "policy/config/isolation.h"
#include "sandbox/sandbox.h"

/* Checks that this host has what the back end needs. An error says what is missing, and how to get
 * it. */
bool backend_check(const Isolation *isolation, GError **error);

/* Builds the sandbox that `spec` describes. `scratch` is the path, inside that sandbox, of a
 * writable directory that is on disk and not in memory. */
Sandbox *backend_create(const Isolation *isolation, const SandboxSpec *spec, const char *scratch,
                        GError **error);

/* For postern-vm-host: the operations (isolation/operations.h) of the back end called `name`. NULL
 * if there is none. */
const struct Backend *backend_named(const char *name);
