/* Lists and removes directory trees that a run may have written. Such a tree can have any depth and
 * any permissions, and its symlinks are never followed. */
#pragma once

#include "base/error.h"

#include <dirent.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

/* Opens a directory for listing; `name` must not be a symlink. NULL with errno on failure. */
DIR *tree_open(int dir_fd, const char *name);

/* The next entry other than "." and "..", or NULL at the end. */
struct dirent *tree_next(DIR *dir);

/* Removes a file or a whole tree. It is no error if `name` does not exist. No process may be
 * writing to the tree meanwhile. */
bool tree_remove(int dir_fd, const char *name, GError **error);

/* Whether `path` is `top` or lies under it, judging by their text alone. Both must be normalised,
 * and either both absolute or both relative to the same directory. */
bool path_is_within(const char *path, const char *top);
