/* The .git that a run finds in its work tree. It is written from nothing: no file of the user's
 * .git is copied, and it borrows its objects from the store. */
#pragma once

#include "workspace/git/bare.h"
#include "workspace/store/snapshot.h"
#include "workspace/store/tags.h"

typedef struct {
    const Repository *repository;
    const Snapshot *snapshot;
    const char *index_path;
    const char *excludes;
    const Tags *tags;
    const char *store;       /* where the view is inside */
    const char *push_branch; /* one to start on, which a plain `git push` sends; or NULL */
} PrivateGit;

bool private_git_create(const BareDir *dir, const PrivateGit *source, GError **error);
