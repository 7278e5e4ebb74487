/* Lets programs in a run see its memory limit, so that they size themselves to the run and not to
 * the host. This enforces nothing. The CPU limit is made visible by sandbox/child_setup.c. */
#pragma once

#include "policy/grants.h"
#include "sandbox/mounts/mount_plan.h"

/* The size of each tmpfs of the run, such as /tmp: half of its memory, and at least 512 MiB. */
uint64_t visible_limits_tmpfs_bytes(const Config *config);

/* Adds the files and variables from which Node.js, the JVM and others learn the limit. */
void visible_limits_plan(const Policy *policy, MountPlan *plan, char ***env);
