/* Directory trees that a run has written: any depth, any modes, symlinks never followed. */
#pragma once

#include "base/error.h"

#include <dirent.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

/* Opens a directory for listing; `name` must not be a symlink. NULL with errno on failure. */
DIR *tree_open(int dir_fd, const char *name);

/* The next entry other than "." and "..", or NULL at the end. */
struct dirent *tree_next(DIR *dir);

/* Removes a file or a whole tree. A missing one is success. Nothing may be writing to it. */
bool tree_remove(int dir_fd, const char *name, GError **error);

/* Whether `path` is `top` or lies under it. Both are in normal form, from one start. */
bool path_is_within(const char *path, const char *top);
