/* A run's private view of a repository: made from a base commit, and read back as a pack. */
#pragma once

#include "base/json.h"
#include "sandbox/identity.h"
#include "sandbox/limits/resources.h"
#include "sandbox/mounts/mount_plan.h"
#include "workspace/captured.h"
#include "workspace/checkout.h"

typedef struct Workspace Workspace;

typedef struct {
    const char *dir;             /* canonical; anywhere in the user's work tree */
    const char *ref;             /* start from this commit alone; NULL for HEAD and the work tree */
    const char *const *includes; /* ignored paths to bring in, relative to `dir`; may be NULL */
    char *const *excludes;       /* gitignore patterns beyond the user's; may be NULL */
    const char *place;           /* where the top is inside; NULL for its own path */
    const char *branch;          /* a new branch to start on inside; may be NULL */
    const char *state_dir;       /* canonical; never taken in, even if it lies in the work tree */
    const char *cache_dir;       /* outlives runs: object stores and checkouts */
    const char *scratch_dir;     /* this run's, empty; the caller removes it */
    const Identity *identity;
    const json_t *earlier; /* from workspace_describe(): start from that base again; or NULL */
    bool is_mirror;        /* `dir` is a mirror, whose branches are the origin's */
    /* For a public run or a review: HEAD's history and the work tree's files, and no further refs,
     * staged versions, or content of submodules or Git LFS. */
    bool is_minimal;
    GPtrArray *warnings; /* gets a line of text for each thing that is not as it is outside */
} WorkspaceOptions;

/* Writes nothing in the user's repository. */
Workspace *workspace_create(const WorkspaceOptions *options, GError **error);

/* Takes up the workspace of a thread, or of a run whose supervisor died. */
Workspace *workspace_reopen(const char *scratch_dir, const Identity *identity, GError **error);

/* Lets go of it and leaves it whole, so that workspace_reopen() still works. */
void workspace_free(Workspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workspace, workspace_free)

/* Gives the checkout back to the cache. Call it once the change set is safely kept. */
bool workspace_release(Workspace *workspace, GError **error);

/* The top of the work tree: on the host, and inside. */
const char *workspace_root(const Workspace *workspace);
const char *workspace_place(const Workspace *workspace);

/* Where the command starts: `dir`, which exists inside even if it is ignored or empty. */
char *workspace_cwd(const Workspace *workspace);

/* HEAD plus the user's uncommitted work. No ref inside names it. */
const char *workspace_base(const Workspace *workspace);

/* The commit whose files the checkout holds: the base, with submodules' files in place of gitlinks
 * and Git LFS content in place of pointers. */
const char *workspace_checkout_commit(const Workspace *workspace);

/* The user's common git directory, and their `origin` as an HTTPS URL or NULL. */
const char *workspace_user_git_dir(const Workspace *workspace);
const char *workspace_origin(const Workspace *workspace);

const Checkout *workspace_checkout(const Workspace *workspace);

/* Every path of the checkout commit, checked out or not. No run can write it. */
IndexFile *workspace_read_index(const Workspace *workspace, GError **error);

/* Every path of the base. */
IndexFile *workspace_read_base_index(const Workspace *workspace, GError **error);

/* Makes a git directory through which the base commit's objects can be read. */
char *workspace_base_git_dir(const Workspace *workspace, GError **error);

/* For GateRequest. The second is NULL unless the history is shallow. */
const char *workspace_objects_dir(const Workspace *workspace);
const char *workspace_shallow_file(const Workspace *workspace);

/* The host directory that grows when the run writes to its work tree. */
const char *workspace_written_dir(const Workspace *workspace);

/* These four are for a workspace that no run has had yet. The first makes a directory, by its path
 * from the top. The second keeps such paths out of the change and out of `git status`. */
bool workspace_make_dir(const Workspace *workspace, const char *path, GError **error);
bool workspace_exclude_paths(const Workspace *workspace, char *const *paths, GError **error);

/* For a run that is shown other inode numbers or owners than the index has, where its git would
 * take every file for changed. Capture does not go by this. */
bool workspace_relax_stat(const Workspace *workspace, GError **error);

/* Checks out a change set of the same base. If its tip has this subject, that commit is undone and
 * its edits stay. */
bool workspace_restore(const Workspace *workspace, const char *pack_path, const char *tip,
                       const char *subject, GError **error);

void workspace_add_mounts(const Workspace *workspace, MountPlan *plan, bool writable);

/* The record's "repository" object: {"path", "head", "branch", "base", "checkout", "refs", "dirty",
 * "store", "mode"}. It is all that change/commits/change_set.h needs later. */
json_t *workspace_describe(const Workspace *workspace);

typedef struct {
    const Limits *limits;
    const char *message; /* these two are for the commit of what the run left uncommitted */
    gint64 time;
    const char *own_branch; /* as in capture.h */
    int pack_fd;
    int others_fd;
    bool is_live; /* the run's processes are not all dead */
} CaptureRequest;

/* In a fresh sandbox: writes the objects of the run's change to `pack_fd`, and those of its other
 * results to `others_fd`. All of it is untrusted. */
Captured *workspace_capture(Workspace *workspace, const CaptureRequest *request, GError **error);
