/* `git worktree add /tmp/fix` puts a run's work where it would vanish with the sandbox. This module
 * moves or copies the files of each such worktree to worktrees/NAME below the run's scratch
 * directory. The supervisor calls it just before capture, which then packs them with the rest of
 * the run's work. NAME is the worktree's name in .git/worktrees.
 *
 * The names, the paths that git recorded and the files are all the run's, and untrusted. A path is
 * looked up only in the run's own temporary directories, through no symlink and into no other
 * mount. A worktree that is elsewhere, is over a limit or cannot be read is skipped. */
#pragma once

#include "state/state.h"
#include "workspace/workspace.h"

/* The limits are for all the worktrees of one call together. */
#define RESCUE_BYTES_MAX (1ULL << 30)
enum {
    RESCUE_ENTRIES_MAX = 500 * 1000,
    RESCUE_WORKTREES_MAX = 100,
};

typedef struct {
    const Scratch *scratch; /* the run's scratch directory */
    const Workspace *workspace;
    const char *disk_dir; /* the host directory that is the run's $TMPDIR; or NULL */
    const GArray *tmpfs;  /* of TmpfsRoot: the sandbox's tmpfs mounts; or NULL */
    bool
        is_live; /* the run goes on, so files are only copied, and a later call copies them again */
} WorktreeRescue;

/* Saves the worktrees that lie outside the workspace. Returns whether the run made any worktree,
 * which takes one system call to find out. It does not return or report failures. */
bool worktree_rescue(const WorktreeRescue *rescue);
