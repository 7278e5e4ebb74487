/* Runs `git status` in the user's repository and parses it, so that a snapshot (snapshot.h) knows
 * which paths have uncommitted work. */
#pragma once

#include "workspace/git/index_edits.h"
#include "workspace/repository.h"

/* A path that is staged, edited, untracked or unmerged. */
typedef struct {
    Entry in_head;
    IndexEdit in_index;     /* for an unmerged path, HEAD's entry */
    bool is_from_work_tree; /* the run gets the file on disk; otherwise, the index's entry */
    bool is_as_staged;      /* git sees no difference between the index and the work tree */
} StatusPath;

typedef struct {
    char *head;          /* NULL before the first commit */
    char *branch;        /* NULL if HEAD is detached */
    GTree *paths;        /* path to StatusPath, in the order of git's index */
    GPtrArray *unmerged; /* of paths */
} Status;

void status_clear(Status *status);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Status, status_clear)

/* A `git status` that is running. It is the slowest step in starting a run once the caches are
 * filled, so the other steps run beside it. */
typedef struct StatusProcess StatusProcess;

/* Starts `git status` in `dir`. `scratch_dir` takes the files that Git LFS writes meanwhile. */
StatusProcess *status_process_start(const char *dir, const char *scratch_dir, GError **error);

/* Waits for git and fills in `status`. Leaves out the paths under the directory `excluded`, which
 * is relative to the top of the work tree, or NULL. */
bool status_process_finish(StatusProcess *process, const Repository *repository,
                           const char *excluded, Status *status, GError **error);

void status_process_free(StatusProcess *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StatusProcess, status_process_free)

/* Git LFS stores a copy of each file that it is asked to hash. Returns a setting for `git -c` that
 * makes it do so in `scratch_dir`, and not in the user's repository. */
char *status_lfs_setting(const char *scratch_dir);
