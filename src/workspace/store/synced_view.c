#include "workspace/store/synced_view.h"

#include "base/tree.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Leaves alone what is there already, from an attempt that was killed. */
static bool link_tree(const char *from, const char *to, GError **error)
{
    g_autoptr(DIR) dir = tree_open(AT_FDCWD, from);
    if (!dir)
        return (errno == ENOTDIR && (link(from, to) == 0 || errno == EEXIST)) ||
               fail_errno(error, "cannot link %s", from);
    /* A run under another user id must be able to read the objects. */
    if ((mkdir(to, 0700) < 0 && errno != EEXIST) || chmod(to, 0755) < 0)
        return fail_errno(error, "cannot make %s", to);
    for (struct dirent *entry; (entry = tree_next(dir));) {
        g_autofree char *old = g_build_filename(from, entry->d_name, NULL);
        g_autofree char *new = g_build_filename(to, entry->d_name, NULL);
        if (!link_tree(old, new, error))
            return false;
    }
    return true;
}

char *synced_view_make(const char *first_view, const char *id, GError **error)
{
    g_autofree char *views = g_path_get_dirname(first_view);
    g_autofree char *view = g_strconcat(views, "/synced-", id, NULL);
    return link_tree(first_view, view, error) ? g_steal_pointer(&view) : NULL;
}

bool synced_view_add(const char *view, const Git *git, int pack_fd, GError **error)
{
    g_autofree char *variable = g_strconcat("GIT_OBJECT_DIRECTORY=", view, NULL);
    return git_run_fds(&(Git){git->cwd, git->git_dir, GIT_ARGS(variable)},
                       GIT_ARGS("-c", "core.sharedRepository=0644", "unpack-objects", "-q"),
                       pack_fd, -1, NULL, error);
}
