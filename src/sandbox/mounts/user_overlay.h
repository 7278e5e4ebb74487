/* Overlays whose lower layer is a directory of the user's own, such as node_modules or a package
 * cache. The run sees the directory with no copy, and what it writes goes to the upper layer. The
 * supervisor plans such an overlay here, and the sandbox's first process opens its source here. */
#pragma once

#include "sandbox/identity.h"
#include "sandbox/mounts/mount_plan.h"

/* Whether a run of `identity` could write in an overlay of the directory `source`, with an upper
 * layer somewhere below `upper_dir`. That depends on both file systems, the owner and the kernel.
 */
bool user_overlay_is_possible(const Identity *identity, const char *source, const char *upper_dir);

/* Makes `path`, which is relative to the overlay's top, absent from an overlay that is not mounted
 * yet. A run may have written `upper` before: no symlink there is followed, and whatever that run
 * put at `path` stays. */
bool user_overlay_hide(const Identity *identity, const char *upper, const char *path,
                       GError **error);

/* Adds the overlay to `plan`. `source` must be canonical. The run can remove the directory
 * `target` (mount_removal.h). */
void user_overlay_add(MountPlan *plan, const char *target, const char *source, const char *upper,
                      const char *work);

/* In the sandbox's first process: opens the lower layer of `mount` through no symlink. If root
 * started the run, the owner's files appear there as the run's. -1 with errno on failure. */
int user_overlay_open_source(const Mount *mount, const Identity *identity);
