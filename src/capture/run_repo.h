/* Reads the .git that a run left, as plain files. Git is never pointed at it, so its config, hooks,
 * attributes and gitdir pointers mean nothing. What is missing or wrecked reads as absent. Ids are
 * well formed, and may name nothing. */
#pragma once

#include "workspace/git/index_file.h"

enum {
    RUN_GIT_REFS_MAX = 100000 /* of one kind */
};

typedef struct {
    int tree_fd;     /* the top of the run's main work tree */
    const char *dir; /* from there: ".git", or ".git/worktrees/NAME" for a linked work tree */
} RunGit;

/* A small file, without the white space at its end. */
char *run_git_text(const RunGit *git, const char *name);

/* The commit that HEAD, or another file of this work tree's own, names. */
char *run_git_resolve(const RunGit *git, const char *name);

/* The refs whose names begin with `prefix`, by the rest of their names. Only the ids are set. */
Entries *run_git_refs(const RunGit *git, const char *prefix, bool with_packed);

/* The ids of the stashes, newest first. */
GPtrArray *run_git_stashes(const RunGit *git);

/* Commits that HEAD was detached at when it moved away, or when a rebase began that is not over. */
GPtrArray *run_git_left_commits(const RunGit *git);

/* The operation that was left halfway, in git's word for it; or NULL. `index` may be NULL. */
const char *run_git_halfway(const RunGit *git, const IndexFile *index);

/* The names of the linked work trees. */
GPtrArray *run_git_worktrees(const RunGit *git);

/* Where a linked work tree lies in the main one, which the run saw at `place`; NULL if elsewhere.
 */
char *run_git_locate(const RunGit *git, const char *place);

/* Whether git can read the object directory without blocking or being led elsewhere. */
bool run_git_objects_are_plain(const RunGit *git);

/* NULL if it cannot be read. */
IndexFile *run_git_index(const RunGit *git, bool sha256);
