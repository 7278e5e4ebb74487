/* Carries out a mount plan: builds the file tree that it lists, and makes that the root directory.
 * Only the sandbox's first process calls this, in its new mount and PID namespaces. */
#pragma once

#include "sandbox/identity.h"
#include "sandbox/mounts/mount_plan.h"

/* On success, nothing of the host's file tree can be reached but what `plan` lists. New files and
 * directories belong to `identity`. `is_unconfined` is as in SandboxSpec. */
bool mount_tree_enter(const MountPlan *plan, const Identity *identity, bool is_unconfined,
                      GError **error);
