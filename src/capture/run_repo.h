/* Reads the .git that a run left, as plain files. Git is never pointed at it, so its config, hooks,
 * attributes and gitdir pointers mean nothing. What is missing or wrecked reads as absent. Ids are
 * well formed, and may name nothing. */
#pragma once

#include "workspace/git/index_file.h"

enum {
    RUN_REPO_REFS_MAX = 100000 /* of one kind */
};

typedef struct {
    int tree_fd;     /* the top of the run's main work tree */
    const char *dir; /* from there: ".git", or ".git/worktrees/NAME" for a linked work tree */
} RunRepo;

/* A small file, without the white space at its end. */
char *run_repo_text(const RunRepo *git, const char *name);

/* The commit that HEAD, or another file of this work tree's own, names. */
char *run_repo_resolve(const RunRepo *git, const char *name);

/* The refs whose names begin with `prefix`, by the rest of their names. Only the ids are set. */
Entries *run_repo_refs(const RunRepo *git, const char *prefix, bool with_packed);

/* The ids of the stashes, newest first. */
GPtrArray *run_repo_stashes(const RunRepo *git);

/* Commits that HEAD was detached at when it moved away, or when a rebase began that is not over. */
GPtrArray *run_repo_left_commits(const RunRepo *git);

/* The operation that was left halfway, in git's word for it; or NULL. `index` may be NULL. */
const char *run_repo_halfway(const RunRepo *git, const IndexFile *index);

/* The names of the linked work trees. */
GPtrArray *run_repo_worktrees(const RunRepo *git);

/* Where a linked work tree lies in the main one, which the run saw at `place`; NULL if elsewhere.
 */
char *run_repo_locate(const RunRepo *git, const char *main_top);

/* Whether git can read the object directory without blocking or being led elsewhere. */
bool run_repo_objects_are_plain(const RunRepo *git);

/* NULL if it cannot be read. */
IndexFile *run_repo_index(const RunRepo *git, bool sha256);
