#include "isolation/backends/local.h"

#include "base/tree.h"
#include "sandbox/mounts/inside_libraries.h"

#include <fcntl.h>
#include <sys/stat.h>

static bool is_missing(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return g_strcmp0(real, path) != 0;
}

/* Whether one of the run's own mounts needs a mount point in `dir` that the host does not have. */
static bool needs_place(const MountPlan *own, const char *dir)
{
    for (guint i = 0; i < own->len; i++) {
        const Mount *mount = own->pdata[i];
        g_autofree char *parent = g_path_get_dirname(mount->target);
        if (path_is_within(mount->target, dir) && !mount_plan_cover(own, parent) &&
            is_missing(mount->target))
            return true;
    }
    return false;
}

/* Adds the host's entries in `dir` to `plan`. A directory that needs a new mount point is added one
 * entry at a time, so that the mount point is not made on the host. */
static void show(MountPlan *plan, const MountPlan *own, const char *dir)
{
    g_autoptr(DIR) entries = tree_open(AT_FDCWD, dir);
    for (struct dirent *entry; entries && (entry = tree_next(entries));) {
        g_autofree char *path = g_build_filename(dir, entry->d_name, NULL);
        g_autofree char *text = g_file_read_link(path, NULL);
        if (mount_plan_cover(own, path))
            continue;
        if (needs_place(own, path))
            show(plan, own, path);
        else if (text)
            mount_plan_add(plan, MOUNT_SYMLINK, path, text);
        else
            mount_plan_add(plan, MOUNT_AS_IS, path, path);
    }
}

Sandbox *local_create(const Backend *backend G_GNUC_UNUSED, const BackendRequest *request,
                      GError **error)
{
    const SandboxSpec *spec = request->spec;
    g_autoptr(MountPlan) own = mount_plan_new();
    mount_plan_extend(own, spec->mounts);
    inside_libraries_add(own);
    g_autoptr(MountPlan) mounts = mount_plan_new();
    show(mounts, own, "/");
    mount_plan_extend(mounts, own);
    mount_plan_add(mounts, MOUNT_PROC, "/proc", NULL);
    SandboxSpec unconfined = *spec;
    unconfined.mounts = mounts;
    unconfined.port_count = 0;
    unconfined.filtering = FILTER_NONE;
    unconfined.is_unconfined = true;
    return sandbox_create(&unconfined, error);
}
