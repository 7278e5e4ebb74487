/* `git worktree add /tmp/fix` puts a run's work where it would vanish with the sandbox. These calls
 * bring the files of such a worktree to worktrees/NAME in the workspace's scratch directory, where
 * capture reads them. NAME is its name in .git/worktrees.
 *
 * The names, the paths that git recorded and the files are all the run's, and untrusted. A path is
 * looked up only in the run's own temporary directories, through no link and into no other mount.
 * A worktree that is elsewhere, is over a limit or cannot be read gets no directory. */
#pragma once

#include "state/state.h"
#include "workspace/workspace.h"

#define RESCUE_BYTES_MAX (1ULL << 30) /* these two are for all the copies of one call */
enum {
    RESCUE_ENTRIES_MAX = 500 * 1000,
    RESCUE_WORKTREES_MAX = 100,
};

typedef struct {
    const Scratch *scratch;
    const Workspace *workspace;
    const char *disk_dir; /* the host's directory for INSIDE_DISK; or NULL */
    const GArray *tmpfs;  /* of TmpfsRoot; or NULL */
    bool is_live; /* the run goes on, so nothing is moved, and the next call drops the copy */
} WorktreeRescue;

/* False if the run made no worktree, which costs one system call. */
bool worktree_rescue(const WorktreeRescue *rescue);
