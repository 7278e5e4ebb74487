/* Enforces a sandbox's limits on processes, memory and CPU with cgroups. It makes cgroups of
 * version 1 or 2 beneath the supervisor's own; where that is not allowed, it asks systemd for a
 * scope. Getting no cgroup is not an error: sandbox.c then keeps the limits by other means. */
#pragma once

#include "base/error.h"
#include "sandbox/limits/resources.h"

#include <sys/types.h>

typedef struct Cgroup Cgroup;

/* Makes as many of the cgroups as this process is allowed to, which may be none. Their paths are
 * first written to the file `journal`, so that cgroup_remove_listed() can clean up after a
 * crash. */
Cgroup *cgroup_create(const Limits *limits, const char *journal, GError **error);

/* In the sandbox's first process: joins the cgroups. A process that moves itself spares the kernel
 * a global lock. */
bool cgroup_join(const Cgroup *cgroup, GError **error);

/* In the supervisor. If no cgroup could be made, asks systemd to put `pid` in a scope. */
void cgroup_ask_systemd(Cgroup *cgroup, const Limits *limits, pid_t pid);

/* Sets LIMIT_ENFORCED in `holds` for each limit that a cgroup enforces, and leaves the others
 * alone. */
void cgroup_enforcement(const Cgroup *cgroup, LimitEnforcement *holds);

/* Whether the kernel has killed a process at the memory limit. */
bool cgroup_ran_out_of_memory(const Cgroup *cgroup);

/* Whether the kernel has refused a fork at the process limit. */
bool cgroup_ran_out_of_pids(const Cgroup *cgroup);

/* Removes the cgroups, which must be empty. */
void cgroup_free(Cgroup *cgroup);

/* Removes the cgroups that a dead supervisor listed in the file `journal`. Waits up to five seconds
 * for their processes to be gone. */
bool cgroup_remove_listed(const char *journal, GError **error);
