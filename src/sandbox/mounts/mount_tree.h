/* Builds a plan and makes it the root. Only for a process in a new mount and PID namespace. */
#pragma once

#include "sandbox/identity.h"
#include "sandbox/mounts/mount_plan.h"

/* On return nothing of the host's tree is left but what the plan names. */
bool mount_tree_enter(const MountPlan *plan, const Identity *identity, bool is_unconfined,
                      GError **error);
