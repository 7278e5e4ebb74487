/* The fields of a Workspace, and how they are saved and loaded. Only the files in this folder
 * include this header; all other code uses workspace.h. A workspace keeps these in its scratch
 * directory:
 *
 *   workspace.json   the fields. Written last and removed first, so that while it exists, the rest
 *                    is complete
 *   notes/           what postern-capture needs to know from before the run (capture.h)
 *   upper/, work/    the overlay's directories, if there is an overlay
 *   folders/         the ignored directories that the run is given (folders.h)
 *   ticket/          keeps the run's claim on its checkout valid (pool.h) */
#pragma once

#include "sandbox/mounts/mount_plan.h"
#include "workspace/checkout.h"

#define WORKSPACE_STATE_FILE "workspace.json"

typedef struct Workspace {
    char *scratch_dir;
    char *root;  /* the top of the user's work tree */
    char *cwd;   /* the start directory, as a host path */
    char *place; /* where the sandbox sees `root`; NULL for the same path */
    Snapshot snapshot;
    Checkout checkout;
    bool overlay; /* the run writes to an overlay, and not to the checkout itself */

    char *written_dir;  /* the host directory that receives the run's writes */
    char *shallow_file; /* NULL unless the history is shallow */
    char *user_git_dir;
    char *origin; /* an HTTPS URL, or NULL */
    /* The tags that the run is given, as lines of git's packed-refs file, or NULL. Not restored by
     * workspace_reopen(). */
    char *tag_refs;

    IndexFile *checkout_index; /* set by workspace_kept_index() */
    /* Set by workspace_find_touched(), once, for both capture and the clean-up of the checkout. */
    GPtrArray *touched; /* of paths at or under which the run may have changed something */
    bool top_changed;   /* the run changed the mode or attributes of the top directory */
} Workspace;

/* The path of `name` in the workspace's scratch directory. */
char *workspace_scratch_path(const Workspace *workspace, const char *name);

/* Sets `written_dir` and `shallow_file` from the other fields. */
void workspace_derive_paths(Workspace *workspace);

/* Writes the fields to workspace.json. */
bool workspace_save(const Workspace *workspace, GError **error);

/* Reads the fields from workspace.json. `scratch_dir` must be set. */
bool workspace_load(Workspace *workspace, GError **error);

/* The path at which the sandbox sees the workspace's git objects. In a run with several
 * repositories, each gets a different path. */
char *workspace_store_inside(const Workspace *workspace);

/* Adds a mount of the work tree at `target`. `kind` says whether it is writable. */
void workspace_add_tree(const Workspace *workspace, MountPlan *plan, const char *target,
                        MountKind kind);

/* Returns the checkout's index, which the workspace reads once and keeps. */
const IndexFile *workspace_kept_index(Workspace *workspace, GError **error);

/* Finds the paths that the run touched (touched_paths.h), unless they are known already. */
bool workspace_find_touched(Workspace *workspace, GError **error);

/* Joins `paths` into one string, with a NUL after each. */
GString *workspace_join_paths(const GPtrArray *paths);
