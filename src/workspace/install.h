/* Makes a set of edits in the user's work tree: all of them, or none. */
#pragma once

#include "workspace/work_tree.h"

/* Adds to `conflicts` each path that cannot be made, because something that the edits do not
 * remove is in the way: a file or symlink above it, or a directory with files at it. */
bool install_find_obstacles(int root_fd, Entries *edits, Entries *conflicts, GError **error);

/* What each path is like now. install_edits() stops if one has changed since. */
GHashTable *install_observe(int root_fd, Entries *paths, GError **error);

/* Looks at the work tree with the edits made, and with the directory `stage` at its top. If it
 * fails, they are undone. */
typedef struct {
    bool (*run)(void *data, const char *stage, GError **error);
    void *data;
} InstallCheck;

bool install_edits(const WorkTree *tree, int root_fd, Entries *edits, GHashTable *observed,
                   InstallCheck check, GError **error);

/* Waits for any other apply in this work tree, and fails if one was killed halfway. The lock lasts
 * while `root_fd` is open. */
bool install_begin(int root_fd, const char *root, GError **error);
