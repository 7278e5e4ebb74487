#include "sandbox/mounts/own_root.h"

#include "base/fd.h"
#include "base/tree.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

typedef struct {
    const MountPlan *plan;
    const char *dir;
    MountPlan *added;
    unsigned mounts, links;
} Fill;

typedef enum {
    PLACE_FREE,
    PLACE_ON_THE_WAY, /* to an entry of the plan */
    PLACE_TAKEN,
} Place;

static Place judge(const MountPlan *plan, const char *path)
{
    Place place = PLACE_FREE;
    for (guint i = 0; i < plan->len; i++) {
        const char *target = ((const Mount *)plan->pdata[i])->target;
        if (g_str_equal(target, path))
            return PLACE_TAKEN;
        if (path_is_within(target, path))
            place = PLACE_ON_THE_WAY;
    }
    return place;
}

/* These are the sandbox's own, or where a system that has run leaves its sockets. */
static bool is_left_out(const char *path)
{
    static const char *const paths[] = {"/dev", "/sys", "/run", "/var/run", NULL};
    return g_strv_contains(paths, path) || g_str_has_prefix(path, "/.");
}

static bool fill_directory(Fill *fill, const char *path, GError **error);

static bool fill_entry(Fill *fill, const char *path, GError **error)
{
    Place place = judge(fill->plan, path);
    if (place == PLACE_TAKEN || is_left_out(path))
        return true;
    g_autofree char *source = g_strconcat(fill->dir, path, NULL);
    struct stat info;
    if (lstat(source, &info) < 0)
        return fail_errno(error, "cannot read %s", source);
    if (place == PLACE_ON_THE_WAY)
        return !S_ISDIR(info.st_mode) || fill_directory(fill, path, error);
    if (S_ISLNK(info.st_mode)) {
        g_autofree char *text = g_file_read_link(source, error);
        if (!text)
            return false;
        mount_plan_add(fill->added, MOUNT_SYMLINK, path, text);
        fill->links++;
    } else if (S_ISDIR(info.st_mode) || S_ISREG(info.st_mode)) {
        mount_plan_add(fill->added, MOUNT_READ_ONLY, path, source);
        fill->mounts++;
    }
    return true;
}

/* `path` is empty for the top. */
static bool fill_directory(Fill *fill, const char *path, GError **error)
{
    g_autofree char *source = g_strconcat(fill->dir, path, NULL);
    g_autoptr(DIR) listing = tree_open(AT_FDCWD, source);
    if (!listing)
        return errno == EACCES && *path ? true : fail_errno(error, "cannot read %s", source);
    for (struct dirent *entry; (entry = tree_next(listing));) {
        g_autofree char *inner = g_strconcat(path, "/", entry->d_name, NULL);
        if (!fill_entry(fill, inner, error))
            return false;
        if (fill->mounts > OWN_ROOT_MOUNTS_MAX || fill->links > OWN_ROOT_LINKS_MAX)
            return fail(error,
                        "the root has too many entries in %s/ and the other directories that "
                        "Postern adds to; the limit is %d files and %d symlinks",
                        path, OWN_ROOT_MOUNTS_MAX, OWN_ROOT_LINKS_MAX);
    }
    return true;
}

bool own_root_fill(MountPlan *plan, const char *dir, GError **error)
{
    g_autoptr(MountPlan) added = mount_plan_new();
    if (!fill_directory(&(Fill){plan, dir, added}, "", error))
        return false;
    mount_plan_extend(plan, added);
    return true;
}

char *own_root_resolve(const char *dir, const char *path)
{
    AUTO_CLOSE int top = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    AUTO_CLOSE int fd = (int)syscall(SYS_openat2, top, path, &how, sizeof how);
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autofree char *real = fd < 0 ? NULL : g_file_read_link(link, NULL);
    return real && path_is_within(real, dir) && real[strlen(dir)] ? g_strdup(real + strlen(dir))
                                                                  : NULL;
}
