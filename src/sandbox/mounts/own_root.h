/* A tree on the host as a sandbox's root. The tree is untrusted: its symlinks are only ever copied,
 * or resolved as if it were the root already, so none of them can choose what is mounted. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

/* Only a directory that the plan reaches into is shown entry by entry, and each of those counts. */
enum {
    OWN_ROOT_MOUNTS_MAX = 700,
    OWN_ROOT_LINKS_MAX = 4000,
};

/* Shows `dir`, read-only, wherever the plan has nothing. So this comes last. Where the plan needs a
 * directory and the tree has something else, the plan wins. */
bool own_root_fill(MountPlan *plan, const char *dir, GError **error);

/* Where `path` leads inside that root, or NULL if there is nothing. */
char *own_root_resolve(const char *dir, const char *path);
