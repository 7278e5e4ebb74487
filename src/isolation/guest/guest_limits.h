/* The run's limits as the guest's own kernel holds them. They give a run the same refusals as it
 * would get with namespaces. The host relies on none of them: it has limits on the whole machine.
 */
#pragma once

#include "sandbox/sandbox.h"

/* A descriptor for the run's cgroup, which is not in the run's files; or -1. */
int guest_limits_make(const Limits *limits, bool is_vm, GError **error);

bool guest_limits_join(int cgroup, GError **error);

ReachedLimit guest_limits_reached(int cgroup);
