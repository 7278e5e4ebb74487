/* Descriptors for a sandbox's tmpfs mounts. Each keeps its files readable after the sandbox has
 * ended, until it is closed. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

typedef struct {
    char *path; /* as the run sees it */
    int fd;
} TmpfsRoot;

/* An array of TmpfsRoot that owns its members. */
GArray *tmpfs_roots_new(void);

/* Takes `fd`. */
void tmpfs_roots_add(GArray *roots, const char *path, int fd);

/* Those of `plan` that lie below `top`, which is the run's root within the sandbox's: "" if they
 * are the same. `root` is the sandbox's, ahead of the command's start. */
GArray *tmpfs_roots_open(int root, const MountPlan *plan, const char *top, GError **error);
