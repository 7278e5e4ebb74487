/* Descriptors for the top directories of a sandbox's tmpfs mounts. A tmpfs lasts as long as a
 * descriptor for it is open, so these let the supervisor read files in /tmp or the home after the
 * sandbox has ended. The files themselves are untrusted. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

typedef struct {
    char *path; /* as the run sees it */
    int fd;
} TmpfsRoot;

/* An array of TmpfsRoot that owns its members. */
GArray *tmpfs_roots_new(void);

/* Appends an entry. Takes ownership of `fd`. */
void tmpfs_roots_add(GArray *roots, const char *path, int fd);

/* Opens each tmpfs of `plan` that lies below the directory `top`, and returns an array of
 * TmpfsRoot. `top` is where the run's own root is within the sandbox: "" except under gVisor or a
 * VM. `root` is a descriptor for the sandbox's root. Call this before the command starts. */
GArray *tmpfs_roots_open(int root, const MountPlan *plan, const char *top, GError **error);
