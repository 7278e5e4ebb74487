/* Stores files of a work tree as git blobs, and writes blobs out as files, with git's conversions
 * of line endings. The workspace and apply use it on the user's work tree, and postern-capture on a
 * run's. It uses a temporary index, never the repository's, and follows no symlink in the tree. */
#pragma once

#include "workspace/git/entries.h"

#include <sys/stat.h>

typedef struct {
    const Git *git;              /* its `cwd` is the top of the work tree */
    const char *const *settings; /* "-c" arguments for git, or NULL */
    const char *index_path;      /* where to write the temporary index */
    bool sha256;
} WorkTree;

/* Like lstat() on `path` below `root_fd`, except that a path which passes through a symlink counts
 * as missing. A missing path is no error, and gives an st_mode of 0. */
bool work_tree_stat(int root_fd, const char *path, struct stat *status, GError **error);

/* Whether every change to a file moves its ctime, on the file system of `fd`. On tmpfs a write
 * through mmap() may not, and a network or FUSE file system promises nothing. */
bool work_tree_keeps_ctime(int fd);

/* Stores the file or symlink that is now at each path of `known` as a blob, and returns the new
 * entries. A path with anything else, or nothing, gets the empty entry. `known` has each path's
 * earlier entry, from which git decides whether to convert CRLF. */
Entries *work_tree_read(const WorkTree *tree, Entries *known, GError **error);

/* Writes a file for each entry that is not empty, at its path under the new directory `prefix`,
 * which is relative to the top and ends with a slash. */
bool work_tree_render(const WorkTree *tree, Entries *entries, const char *prefix, GError **error);

/* Returns "dir/name", or just "name" if `dir` is "". */
char *work_tree_join(const char *dir, const char *name);

/* Whether `path` is relative, in normal form, and has no part that is ".git" in any letter case. */
bool work_tree_path_is_plain(const char *path);
