#include "sandbox/mounts/tmpfs_roots.h"

#include "base/fd.h"
#include "base/tree.h"

#include <fcntl.h>

static void root_clear(void *data)
{
    TmpfsRoot *root = data;
    g_free(root->path);
    close_fd(&root->fd);
}

GArray *tmpfs_roots_new(void)
{
    GArray *roots = g_array_new(FALSE, FALSE, sizeof(TmpfsRoot));
    g_array_set_clear_func(roots, root_clear);
    return roots;
}

void tmpfs_roots_add(GArray *roots, const char *path, int fd)
{
    g_array_append_vals(roots, &(TmpfsRoot){g_strdup(path), fd}, 1);
}

GArray *tmpfs_roots_open(int root, const MountPlan *plan, const char *top, GError **error)
{
    g_autoptr(GArray) roots = tmpfs_roots_new();
    for (guint i = 0; i < plan->len; i++) {
        const Mount *mount = plan->pdata[i];
        if (mount->kind != MOUNT_TMPFS || !path_is_within(mount->target, top) ||
            mount_plan_cover(plan, mount->target) != mount)
            continue;
        int fd = open_beneath(root, mount->target + 1, O_PATH, error);
        if (fd < 0)
            return NULL;
        tmpfs_roots_add(roots, mount->target + strlen(top), fd);
    }
    return g_steal_pointer(&roots);
}
