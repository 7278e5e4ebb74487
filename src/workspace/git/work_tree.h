/* Moves content between a work tree and git's objects, with git's own conversions of line endings.
 * It uses a small index of its own, and follows no symlink in the tree. */
#pragma once

#include "workspace/git/entries.h"

#include <sys/stat.h>

typedef struct {
    const Git *git;              /* its `cwd` is the top of the work tree */
    const char *const *settings; /* "-c" arguments for git, or NULL */
    const char *index_path;      /* for scratch */
    bool sha256;
} WorkTree;

/* As lstat(), but what lies behind a symlink is not there. st_mode is 0 for what is not there. */
bool work_tree_stat(int root_fd, const char *path, struct stat *status, GError **error);

/* Whether every change to a file moves its ctime, on the file system of `fd`. On tmpfs a write
 * through mmap() may not, and a network or FUSE file system promises nothing. */
bool work_tree_keeps_ctime(int fd);

/* Stores what is now at each path of `known`, and returns those entries. Anything but a file or a
 * symlink gives the empty entry. `known` has what git had there, which decides whether a CRLF is
 * converted. */
Entries *work_tree_read(const WorkTree *tree, Entries *known, GError **error);

/* Writes the entries that are not empty, under the new directory `prefix` (ending in a slash). */
bool work_tree_render(const WorkTree *tree, Entries *entries, const char *prefix, GError **error);

/* "dir/name", or "name" for the directory "". */
char *work_tree_join(const char *dir, const char *name);

/* Whether `path` is relative, in normal form, and has no part that is ".git" in any letter case. */
bool work_tree_path_is_plain(const char *path);
