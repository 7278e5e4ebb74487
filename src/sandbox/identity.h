/* The user and group ids of a run. Inside the sandbox a run is always SANDBOX_ID. On the host it is
 * never root: it has the ids of the user who started Postern or, if that is root, an unused id of
 * its own.
 *
 * The supervisor calls identity_choose(), and uses the result to give files to the run. "The child"
 * below is the sandbox's first process, which takes on these ids before it becomes init. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

enum {
    SANDBOX_ID = 10001
};

typedef enum {
    IDENTITY_ROOTLESS,      /* an ordinary user started Postern; the run has that user's host ids */
    IDENTITY_ROOT,          /* root started Postern; the run has host ids of its own */
    IDENTITY_CONFINED_ROOT, /* as IDENTITY_ROOT, but root lacks CAP_SYS_ADMIN (a container) */
} IdentityKind;

typedef struct {
    IdentityKind kind;
    uid_t uid; /* on the host: the owner of all that a run may write; the same for every run */
    gid_t gid;
} Identity;

/* Finds the identity that this process's runs get. Fails if root's is the only id to be had. */
bool identity_choose(Identity *identity, GError **error);

/* Whether mounts are made with real privilege, which an overlay with directory renames needs. */
static inline bool identity_is_privileged(const Identity *identity)
{
    return identity->kind == IDENTITY_ROOT;
}

/* Makes a directory that the run owns. It is an error if `path` exists. */
bool identity_make_dir(const Identity *identity, const char *path, GError **error);

/* Removes whatever is at `path`, and makes an empty directory there that the run owns. */
bool identity_remake_dir(const Identity *identity, const char *path, GError **error);

/* Makes the run the owner of an open file, such as a pipe that it may reopen as /dev/stdout. */
bool identity_give(const Identity *identity, int fd, GError **error);

/* In the supervisor: writes the id maps of the user namespace that `child` has entered. The run's
 * host ids appear there as SANDBOX_ID, or as themselves if `is_unconfined`. `further` is one more
 * host group to map, or 0. */
bool identity_map_child(const Identity *identity, pid_t child, bool is_unconfined, gid_t further,
                        GError **error);

/* Enters a new user namespace, in which the caller's uid and gid appear as `id`. */
bool identity_nest(uid_t id, GError **error);

/* Makes the caller's capabilities ambient, so that they survive an exec. */
bool identity_keep_capabilities(GError **error);

/* In the child, while it builds the file tree: files that it creates from now on belong to the
 * run. */
void identity_create_as_run(const Identity *identity, bool is_unconfined);

/* In the child, once its ids are mapped: becomes SANDBOX_ID, and gives up all capabilities for
 * good. */
bool identity_assume(GError **error);

/* In the child of a run with no confinement, in place of identity_assume(): takes the run's host
 * ids, so that the files it writes are the run's. A privileged root keeps its capabilities. */
bool identity_assume_unconfined(const Identity *identity, GError **error);

/* In the child of root: drops all supplementary groups. With `has_further`, keeps the one that was
 * given to identity_map_child() as `further`. */
bool identity_drop_groups(bool has_further, GError **error);
