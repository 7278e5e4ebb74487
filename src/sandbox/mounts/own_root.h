/* Uses a directory on the host, such as an unpacked container image (--rootfs), as a sandbox's root
 * file system. That tree is untrusted. Its symlinks are only ever copied, or resolved as if the
 * tree were already the root, so none of them can choose which host path is mounted. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

/* Limits on the entries that own_root_fill() adds. Most directories of the tree take one mount. But
 * a directory with another mount of the plan below it takes one for each file in it. */
enum {
    OWN_ROOT_MOUNTS_MAX = 700,
    OWN_ROOT_LINKS_MAX = 4000,
};

/* Adds read-only entries that show the tree at `dir` wherever `plan` has nothing yet, so call this
 * last. Where the plan needs a directory and the tree has something else, the plan wins. */
bool own_root_fill(MountPlan *plan, const char *dir, GError **error);

/* Resolves `path` as if `dir` were the root. Returns the result as a path inside that root, or NULL
 * if it does not exist. */
char *own_root_resolve(const char *dir, const char *path);
