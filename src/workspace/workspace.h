/* A workspace is a run's private replica of a git repository. The supervisor creates one before the
 * sandbox starts, mounts it there, and afterwards captures the run's work from it as git packs. The
 * user's repository is only read. Once a run has had the workspace, all that is in it is untrusted.
 *
 * A workspace has three parts:
 *   - a view: a read-only git object directory with just the history that the run is given
 *     (store/store.h);
 *   - a checkout: a cached directory of files, which the run sees through an overlay if Postern is
 *     root, and otherwise writes in directly (checkout.h);
 *   - a .git that Postern writes for this run (private_git.h).
 *
 * The "base" is the commit that the run's edits are measured from: the user's HEAD, or a private
 * commit on top of HEAD that holds the user's uncommitted work. */
#pragma once

#include "base/json.h"
#include "model/record.h"
#include "sandbox/identity.h"
#include "sandbox/limits/resources.h"
#include "sandbox/mounts/mount_plan.h"
#include "workspace/captured.h"
#include "workspace/checkout.h"

typedef struct Workspace Workspace;

typedef struct {
    const char *dir; /* the canonical start directory, anywhere in the user's work tree */
    /* A commit to start from, without uncommitted work; NULL for HEAD and the work tree. */
    const char *ref;
    /* Ignored paths to bring in, relative to `dir`; may be NULL. */
    const char *const *includes;
    bool copies_includes;  /* a directory among them is copied even if it could be an overlay */
    char *const *excludes; /* gitignore patterns to add to the user's; may be NULL */
    /* Where the sandbox sees the top of the work tree; NULL for the same path as on the host. */
    const char *place;
    const char *branch; /* a new branch for the run to start on; may be NULL */
    /* The canonical path of Postern's state, which is left out even if it lies in the work tree. */
    const char *state_dir;
    const char *cache_dir;    /* holds the views and checkouts, which outlive runs */
    const char *scratch_dir;  /* an empty directory for this run; the caller removes it */
    const Identity *identity; /* the host user that the run's processes have */
    /* An earlier run's workspace_describe(), to start from that run's base again; or NULL. */
    const RunRepository *earlier;
    /* `dir` is Postern's mirror of a remote repository, so its branches are the origin's. */
    bool is_mirror;
    /* Set for a public run or a review. The run gets HEAD's history and the work tree's files, but
     * no other refs, no staged versions of files, and no content of submodules or Git LFS. */
    bool is_minimal;
    /* Gets a message for each way in which the workspace differs from the user's repository. */
    GPtrArray *warnings;
} WorkspaceOptions;

/* Makes a workspace for a new run. Writes nothing in the user's repository. */
Workspace *workspace_create(const WorkspaceOptions *options, GError **error);

/* Takes a snapshot of the user's work tree at `root`, as for a minimal workspace, and makes no
 * workspace. Returns the repository. */
Repository *workspace_take_snapshot(const char *root, const char *state_dir,
                                    const char *scratch_dir, Snapshot *snapshot, GError **error);

/* Opens the workspace that workspace_create() left in `scratch_dir`. This serves a thread that
 * resumes, and the recovery of a run whose supervisor died. */
Workspace *workspace_reopen(const char *scratch_dir, const Identity *identity, GError **error);

/* Frees the struct and leaves the files on disk, so that workspace_reopen() still works. */
void workspace_free(Workspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workspace, workspace_free)

/* Gives the checkout back to the cache, which discards what the run wrote in it. Call this only
 * when the run's change set is safely stored. */
bool workspace_release(Workspace *workspace, GError **error);

/* The top of the user's work tree on the host. */
const char *workspace_root(const Workspace *workspace);

/* The path at which the sandbox sees the top of the work tree. */
const char *workspace_root_in_sandbox(const Workspace *workspace);

/* The directory in the sandbox where the run's command starts. It corresponds to the option `dir`,
 * and exists even if that directory is ignored or empty. */
char *workspace_cwd(const Workspace *workspace);

/* The id of the base commit. If the base holds uncommitted work, no ref in the run names it. */
const char *workspace_base(const Workspace *workspace);

/* The id of the commit whose files are checked out. This is the base, with the files of submodules
 * in place of gitlinks, and Git LFS content in place of pointers. */
const char *workspace_checkout_commit(const Workspace *workspace);

/* The user's git directory, as `git rev-parse --git-common-dir` gives it. */
const char *workspace_user_git_dir(const Workspace *workspace);

/* The user's remote `origin` as an HTTPS URL, or NULL. */
const char *workspace_origin(const Workspace *workspace);

const Checkout *workspace_checkout(const Workspace *workspace);

/* Reads the index that git wrote for the checkout. It lists every path of the checkout commit, even
 * those that a sparse checkout leaves out. No run can write this index. */
IndexFile *workspace_read_index(const Workspace *workspace, GError **error);

/* Returns an index that lists every path of the base commit. */
IndexFile *workspace_read_base_index(const Workspace *workspace, GError **error);

/* Makes a git directory through which the base commit can be read, and returns its path. */
char *workspace_base_git_dir(const Workspace *workspace, GError **error);

/* The object directory that has the base and its history. The gate compares a change with it. */
const char *workspace_objects_dir(const Workspace *workspace);

/* The path of git's `shallow` file for that history, or NULL unless it is a shallow clone. */
const char *workspace_shallow_file(const Workspace *workspace);

/* The host directory that receives what the run writes to its work tree: the overlay's upper
 * directory, or else the checkout itself. */
const char *workspace_written_dir(const Workspace *workspace);

/* Makes the directory `path`, relative to the top of the work tree, with its parents. Only for a
 * workspace that no run has had yet. */
bool workspace_make_dir(const Workspace *workspace, const char *path, GError **error);

/* Keeps `paths`, relative to the top of the work tree, out of the run's change and out of its `git
 * status`. Only for a workspace that no run has had yet. */
bool workspace_exclude_paths(const Workspace *workspace, char *const *paths, GError **error);

/* Sets core.checkStat=minimal in the run's git config. A sandbox that shows other inode numbers or
 * owners than the index has needs this, or its git would take every file for changed. Capture
 * ignores the setting. Only for a workspace that no run has had yet. */
bool workspace_relax_stat(const Workspace *workspace, GError **error);

/* Checks out an earlier run's change set, so that a new run can continue it. The change set must
 * have the same base; `pack_path` has its objects and `tip` is its last commit. If the subject of
 * `tip` is `subject`, that commit holds what the earlier run left uncommitted, and it is turned
 * back into uncommitted edits. Only for a workspace that no run has had yet. */
bool workspace_restore(const Workspace *workspace, const char *pack_path, const char *tip,
                       const char *subject, GError **error);

/* Adds the work tree and its read-only objects to a sandbox's mounts. */
void workspace_add_mounts(const Workspace *workspace, MountPlan *plan, bool writable);

/* Fills in the record's description of the repository, which must be empty so far. */
void workspace_describe(const Workspace *workspace, RunRepository *repository);

typedef struct {
    const Limits *limits; /* for the sandbox in which capture runs */
    /* The message of the commit that holds what the run left uncommitted. */
    const char *message;
    gint64 time;            /* the date of that commit, in seconds since the epoch */
    const char *own_branch; /* the origin's branch that the run pushes to, or "" */
    int pack_fd;            /* gets a pack of the run's change */
    int others_fd;          /* gets a pack of its other branches, stashes and worktrees */
    bool is_live;           /* the run still has processes, which may write during the capture */
    /* From the record, whose base and view differ from the workspace's once it has been synced. */
    const RunRepository *repository;
    bool has_own_kernel; /* which keeps files open on the host after the run has closed them */
} CaptureRequest;

/* Collects the run's work by running postern-capture (capture.h) in a fresh sandbox, and returns
 * its report. The report and both packs are untrusted. */
Captured *workspace_capture(Workspace *workspace, const CaptureRequest *request, GError **error);
