/* Writes the .git directory that a run finds in its work tree, when a workspace is created. No file
 * of the user's .git is copied, so their hooks, credentials and other settings stay out of the
 * sandbox. The new .git reads the history through `alternates`, from a read-only mount. */
#pragma once

#include "workspace/git/bare.h"
#include "workspace/store/snapshot.h"
#include "workspace/store/tags.h"

/* What the .git is made from. */
typedef struct {
    const Repository *repository;
    const Snapshot *snapshot; /* gives HEAD, the branch and the other refs */
    const char *index_path;   /* the checkout's index, from which the run's index is derived */
    const char *excludes;     /* the text for info/exclude */
    const Tags *tags;
    const char *store; /* the path at which the sandbox sees the history's objects */
    /* A new branch to start on, which a plain `git push` sends; or NULL. */
    const char *push_branch;
} PrivateGit;

/* Makes the git directory `dir`. */
bool private_git_create(const BareDir *dir, const PrivateGit *source, GError **error);
