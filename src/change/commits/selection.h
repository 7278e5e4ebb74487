/* A selection is the part of a change that the user names after `--` in `postern apply` or `postern
 * diff`. It is a NULL-terminated list of files and directories, as paths from the top of the work
 * tree; "" is the top itself. A NULL selection stands for every path. */
#pragma once

#include "workspace/git/entries.h"

/* Makes a selection from the user's arguments. `root` is the top of the work tree. A relative path
 * starts from the current directory. If that is outside `root` and the path does not lead into
 * `root`, it starts from `root` instead. */
char **selection_parse(const char *root, const char *const *words, GError **error);

/* Whether `path` is in the selection, or lies under a directory that is. */
bool selection_has(const char *const *selection, const char *path);

/* Fails if the selection names a path at and under which `changed` has nothing. */
bool selection_check(const char *const *selection, Entries *changed, GError **error);
