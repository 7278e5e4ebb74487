#include "change/work_tree/obstacles.h"

#include "base/tree.h"
#include "change/work_tree/install.h"

static bool will_be_empty(int root_fd, Entries *edits, const char *path)
{
    g_autoptr(DIR) dir = tree_open(root_fd, path);
    for (struct dirent *entry; dir && (entry = tree_next(dir));) {
        g_autofree char *child = work_tree_join(path, entry->d_name);
        if (!install_deletes(edits, child) && !will_be_empty(root_fd, edits, child))
            return false;
    }
    return dir != NULL;
}

static bool is_blocked(int root_fd, Entries *edits, const char *path, bool *blocked, GError **error)
{
    struct stat status;
    for (const char *end = strchr(path, '/'); end; end = strchr(end + 1, '/')) {
        g_autofree char *above = g_strndup(path, (size_t)(end - path));
        if (!work_tree_stat(root_fd, above, &status, error))
            return false;
        if (!S_ISDIR(status.st_mode)) {
            *blocked = status.st_mode && !install_deletes(edits, above);
            return true;
        }
    }
    if (!work_tree_stat(root_fd, path, &status, error))
        return false;
    *blocked = S_ISDIR(status.st_mode)
                   ? !will_be_empty(root_fd, edits, path)
                   : status.st_mode && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode);
    return true;
}

bool obstacles_find(int root_fd, Entries *edits, Entries *conflicts, GError **error)
{
    ENTRIES_FOREACH (node, edits) {
        const Entry *entry = g_tree_node_value(node);
        bool blocked = false;
        if (entry->mode && !is_blocked(root_fd, edits, g_tree_node_key(node), &blocked, error))
            return false;
        if (blocked)
            entries_set(conflicts, g_tree_node_key(node), entry);
    }
    return true;
}
