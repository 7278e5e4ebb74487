/* Notices, with inotify, when a file in a work tree changes in a way that git could care about.
 * --live watches the user's tree and the run's. The run's is untrusted: only names are read, and no
 * symlink is followed.
 *
 * The user's ignore rules decide for both trees. An ignored directory is not watched, unless git
 * tracks a file in it. */
#pragma once

#include "workspace/git/entries.h"

enum {
    TREE_WATCH_DIRS_MAX = 200 * 1000
};

typedef struct TreeWatch TreeWatch;

/* Watches the tree `top_fd`, which it borrows. `user_root` is the top of the user's work tree.
 * Fails if the kernel allows too few watches. */
TreeWatch *tree_watch_new(int top_fd, const char *user_root, GError **error);

/* A descriptor that is readable when there may be a change. */
int tree_watch_fd(const TreeWatch *watch);

/* Takes the events that have come, and sets *has_changed if one matters. For each of the paths
 * `expected`, which may be NULL, one rename is taken to be the caller's own, and the path is
 * removed from there. */
bool tree_watch_read(TreeWatch *watch, Entries *expected, bool *has_changed, GError **error);

void tree_watch_free(TreeWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TreeWatch, tree_watch_free)
