/* Where to find the linked worktrees that a run made with `git worktree add`. postern-capture reads
 * them, and the supervisor first saves those that lie outside the run's main work tree. */
#pragma once

/* Git's directory, relative to the main work tree, with a subdirectory for each linked worktree.
 * The name of that subdirectory is the worktree's name. */
#define LINKED_WORKTREES_GIT_DIR ".git/worktrees"

/* The directory, in the workspace's scratch directory, in which the supervisor saves each outside
 * worktree under its name. Files that are kept from such a worktree get this prefix too. */
#define LINKED_WORKTREES_SAVED_DIR "worktrees"

/* Returns the absolute path of the linked worktree `name`, as the run saw it. `main_top` is where
 * the run saw its main work tree. `gitdir` is the text of .git/worktrees/NAME/gitdir, without its
 * newline. The run could write that file, so the result is untrusted. No file is read. */
char *linked_worktree_path(const char *main_top, const char *name, const char *gitdir);
