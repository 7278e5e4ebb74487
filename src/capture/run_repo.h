/* Reads the .git directory that a run left, for postern-capture. That directory is untrusted, so it
 * is read as plain files and git is never pointed at it: its config, hooks, attributes and gitdir
 * pointers have no effect. Whatever is missing or damaged reads as absent. Every id that is
 * returned is well formed, but may name no object. */
#pragma once

#include "workspace/git/index_file.h"

enum {
    RUN_REPO_REFS_MAX = 100000 /* in one list; any more are ignored */
};

/* The git directory of one of the run's work trees. */
typedef struct {
    int tree_fd; /* the top of the run's main work tree */
    /* Relative to `tree_fd`: ".git", or ".git/worktrees/NAME" for a linked worktree. */
    const char *dir;
} RunRepo;

/* The text of the small file `name` in the git directory, without trailing white space; or NULL. */
char *run_repo_text(const RunRepo *git, const char *name);

/* The id that the ref file `name`, such as HEAD or MERGE_HEAD, leads to; or NULL. */
char *run_repo_resolve(const RunRepo *git, const char *name);

/* The refs whose names begin with `prefix`, keyed by the rest of the name. Each entry has an id and
 * no mode. `with_packed` says whether to read packed-refs too. */
Entries *run_repo_refs(const RunRepo *git, const char *prefix, bool with_packed);

/* The ids of the stashes, newest first. */
GPtrArray *run_repo_stashes(const RunRepo *git);

/* The ids of commits that may be on no branch: each that a detached HEAD moved away from, and the
 * original HEAD of an unfinished rebase. */
GPtrArray *run_repo_left_commits(const RunRepo *git);

/* The git command that the run left unfinished, such as "rebase"; or NULL. `index` is the run's
 * index, in which conflicts count as a "merge". It may be NULL. */
const char *run_repo_halfway(const RunRepo *git, const IndexFile *index);

/* The names of the linked work trees. */
GPtrArray *run_repo_worktrees(const RunRepo *git);

/* The path of the linked worktree `git`, relative to the main work tree, which the run saw at
 * `main_top`. Returns NULL if the worktree lies elsewhere. */
char *run_repo_locate(const RunRepo *git, const char *main_top);

/* Whether .git/objects has only directories and regular files, so that git can read it without
 * blocking on a pipe or following a symlink. */
bool run_repo_objects_are_plain(const RunRepo *git);

/* The work tree's index, or NULL if it cannot be read. */
IndexFile *run_repo_index(const RunRepo *git, bool sha256);
