/* Who a run is: always SANDBOX_ID inside, and never root on the host. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

enum {
    SANDBOX_ID = 10001
};

typedef enum {
    IDENTITY_ROOTLESS,      /* the run has the caller's host ids */
    IDENTITY_ROOT,          /* the run has host ids of its own */
    IDENTITY_CONFINED_ROOT, /* the same, for root without CAP_SYS_ADMIN, as in a container */
} IdentityKind;

typedef struct {
    IdentityKind kind;
    uid_t uid; /* on the host: the owner of all that a run may write; the same for every run */
    gid_t gid;
} Identity;

bool identity_choose(Identity *identity, GError **error);

/* Whether mounts are made with real privilege, which an overlay with directory renames needs. */
static inline bool identity_is_privileged(const Identity *identity)
{
    return identity->kind == IDENTITY_ROOT;
}

/* Makes a directory that the run owns. One that exists is an error. */
bool identity_make_dir(const Identity *identity, const char *path, GError **error);

/* The same, in place of whatever is there. */
bool identity_remake_dir(const Identity *identity, const char *path, GError **error);

/* Gives the run an open file, such as a pipe that it may reopen as /dev/stdout. */
bool identity_give(const Identity *identity, int fd, GError **error);

/* In the supervisor, once `child` is in its user namespace. Unless `is_unconfined`, it is
 * SANDBOX_ID. `further` is a group of the host's to map as well, or 0. */
bool identity_map_child(const Identity *identity, pid_t child, bool is_unconfined, gid_t further,
                        GError **error);

/* Enters a user namespace in which the caller is `id`. */
bool identity_nest(uid_t id, GError **error);

/* Has the caller's capabilities outlast an exec. */
bool identity_keep_capabilities(GError **error);

/* In the child, while it builds the tree: what it creates from now on belongs to the run. */
void identity_create_as_run(const Identity *identity, bool is_unconfined);

/* In the child, once it is mapped: becomes SANDBOX_ID, with no capability now or ever. */
bool identity_assume(GError **error);

/* In its place, for a sandbox with no walls: root keeps its capabilities, and takes the run's host
 * ids so that what it writes is the run's. */
bool identity_assume_unconfined(const Identity *identity, GError **error);

/* In root's child: has no supplementary group but the further one of identity_map_child(). */
bool identity_drop_groups(bool has_further, GError **error);
