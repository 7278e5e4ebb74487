/* Limits through cgroups: version 1 or 2 beneath our own, or a scope that systemd makes. */
#pragma once

#include "base/error.h"
#include "sandbox/limits/resources.h"

#include <sys/types.h>

typedef struct Cgroup Cgroup;

/* Makes what cgroups it is allowed to; that may be none. Their paths are written to `journal`
 * first, so that cgroup_remove_listed() can clean up after a crash. */
Cgroup *cgroup_create(const Limits *limits, const char *journal, GError **error);

/* In the sandbox's first process. It joins by itself, which spares the kernel a global lock. */
bool cgroup_join(const Cgroup *cgroup, GError **error);

/* In the supervisor. If no cgroup could be made, asks systemd to put `pid` in a scope. */
void cgroup_ask_systemd(Cgroup *cgroup, const Limits *limits, pid_t pid);

/* Sets LIMIT_ENFORCED for each limit that a cgroup holds. */
void cgroup_enforcement(const Cgroup *cgroup, LimitEnforcement *holds);

bool cgroup_ran_out_of_memory(const Cgroup *cgroup);
bool cgroup_ran_out_of_pids(const Cgroup *cgroup);

/* Removes the cgroups, which must be empty. */
void cgroup_free(Cgroup *cgroup);

/* Waits up to five seconds for their processes to be gone. */
bool cgroup_remove_listed(const char *journal, GError **error);
