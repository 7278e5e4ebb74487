/* The user's uncommitted work, as a commit that stays outside their repository. */
#pragma once

#include "workspace/repository.h"

/* Whether there is any. Ignored files are none. */
bool uncommitted_find(const Repository *repository, bool *found, GError **error);

/* Returns a commit on top of `head`, or `head` itself if it would add nothing. Its new objects go
 * to `objects_dir`, which borrows the user's. Nothing of theirs is changed. */
char *uncommitted_commit(const Repository *repository, const char *head, const char *objects_dir,
                         const char *index_path, GError **error);
