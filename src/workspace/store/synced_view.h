/* When the user's later edits are carried into a live run, the run gets a new base. The view that
 * it started from (store.h) is shared and never changes, so the run gets a view of its own for its
 * new bases. That one grows while the run lives, and is mounted in no sandbox of that run. */
#pragma once

#include "base/git.h"

/* Returns the path of the view of run `id`, which starts with all that `first_view` has. */
char *synced_view_make(const char *first_view, const char *id, GError **error);

/* Adds the objects of the pack `pack_fd` to `view`. `git` is any that has the same kind of ids. */
bool synced_view_add(const char *view, const Git *git, int pack_fd, GError **error);
