/* Enforces the run's limits on memory and processes inside a guest, with a cgroup of the guest
 * kernel, so that a run fails at a limit in the same way as it would with namespaces. This is no
 * security boundary: the host has its own limits on the whole machine. */
#pragma once

#include "sandbox/sandbox.h"

/* Makes the cgroup, and returns a descriptor for its directory, or -1. The directory is not mounted
 * anywhere that the run can see. Under gVisor (`is_vm` is false) only processes are limited. */
int guest_limits_make(const Limits *limits, bool is_vm, GError **error);

/* Moves the calling process into the cgroup. */
bool guest_limits_join(int cgroup, GError **error);

/* The limit at which the guest kernel has killed a process or refused a fork, or REACHED_NONE. */
ReachedLimit guest_limits_reached(int cgroup);
