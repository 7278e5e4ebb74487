/* Lets a run remove a directory that is one of the user's overlays (user_overlay.h), so that
 * `rm -rf node_modules` works as it does outside.
 *
 * The kernel refuses to remove a mount point from within its mount namespace. From any other
 * namespace it agrees, and drops the mount. So a seccomp filter passes each rmdir of the run to a
 * thread of the supervisor. If the call names such an overlay, the thread removes the mount point
 * on the run's behalf, provided that the overlay is empty. Every other call goes on unchanged.
 *
 * This is a convenience and no protection. The run's path only selects among mount points that were
 * opened before the command started, so the most that a run can gain is to lose one of those. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

typedef struct MountRemoval MountRemoval;

/* In the sandbox's first process, before it drops its privileges: loads the filter, and returns the
 * descriptor to pass to mount_removal_start(). Returns -1 if `plan` has no such overlay, or if the
 * kernel refuses; removing one then fails with EBUSY. */
int mount_removal_listen(const MountPlan *plan);

/* In the supervisor, before the command starts: starts the thread. `root` is a descriptor for the
 * sandbox's root. Both descriptors stay the caller's. */
MountRemoval *mount_removal_start(int listener, int root, const MountPlan *plan, GError **error);

/* Ends the thread. `removal` may be NULL. */
void mount_removal_free(MountRemoval *removal);
