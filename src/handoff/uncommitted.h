/* Turns the uncommitted work in the user's work tree into a commit, so that `postern handoff` can
 * push it. The commit's objects and index are kept outside the user's repository, which is not
 * changed. */
#pragma once

#include "workspace/repository.h"

/* Sets *found to whether there are uncommitted changes or untracked files. Ignored files do not
 * count. */
bool uncommitted_find(const Repository *repository, bool *found, GError **error);

/* Returns the id of a commit on top of `head` that has the uncommitted work, or `head` itself if
 * that would add nothing. New objects go to `objects_dir`, which must have the user's objects as an
 * alternate, and a copy of the index goes to `index_path`. Fails during a merge or a rebase. */
char *uncommitted_commit(const Repository *repository, const char *head, const char *objects_dir,
                         const char *index_path, GError **error);
