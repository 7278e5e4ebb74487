#include "workspace/git/linked_worktree.h"

#include <glib.h>

/* Git records the path of the worktree's .git file, which may be relative to the file `gitdir`. */
char *linked_worktree_path(const char *main_top, const char *name, const char *gitdir)
{
    g_autofree char *own_dir = g_build_filename(main_top, LINKED_WORKTREES_GIT_DIR, name, NULL);
    g_autofree char *dot_git = g_canonicalize_filename(gitdir, own_dir);
    return g_path_get_dirname(dot_git);
}
