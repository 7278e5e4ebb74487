#include "sandbox/mounts/mount_plan.h"

#include "base/tree.h"

#include <sys/stat.h>

enum {
    SYMLINKS_MAX = 40
};

static void mount_free(void *data)
{
    Mount *mount = data;
    g_free(mount->target);
    g_free(mount->source);
    g_free(mount->upper);
    g_free(mount->work);
    g_bytes_unref(mount->content);
    g_free(mount);
}

MountPlan *mount_plan_new(void)
{
    return g_ptr_array_new_with_free_func(mount_free);
}

Mount *mount_plan_add(MountPlan *plan, MountKind kind, const char *target, const char *source)
{
    Mount *mount = g_new(Mount, 1);
    *mount = (Mount){.kind = kind, .target = g_strdup(target), .source = g_strdup(source)};
    for (guint i = 0; i < plan->len; i++) {
        if (g_str_equal(((Mount *)plan->pdata[i])->target, target)) {
            g_ptr_array_remove_index(plan, i);
            break;
        }
    }
    g_ptr_array_add(plan, mount);
    return mount;
}

void mount_plan_add_tmpfs(MountPlan *plan, const char *target, uint64_t size_bytes)
{
    mount_plan_add(plan, MOUNT_TMPFS, target, NULL)->size_bytes = size_bytes;
}

Mount *mount_plan_add_bytes(MountPlan *plan, const char *target, GBytes *content)
{
    Mount *mount = mount_plan_add(plan, MOUNT_BYTES, target, NULL);
    mount->content = g_bytes_ref(content);
    return mount;
}

void mount_plan_add_overlay(MountPlan *plan, const char *target, const char *lower,
                            const char *upper, const char *work)
{
    Mount *mount = mount_plan_add(plan, MOUNT_OVERLAY, target, lower);
    mount->upper = g_strdup(upper);
    mount->work = g_strdup(work);
}

void mount_plan_extend(MountPlan *plan, const MountPlan *more)
{
    for (guint i = 0; i < more->len; i++) {
        const Mount *from = more->pdata[i];
        Mount *to = mount_plan_add(plan, from->kind, from->target, from->source);
        to->upper = g_strdup(from->upper);
        to->work = g_strdup(from->work);
        to->size_bytes = from->size_bytes;
        to->is_executable = from->is_executable;
        to->is_user_overlay = from->is_user_overlay;
        to->content = from->content ? g_bytes_ref(from->content) : NULL;
    }
}

static int by_target(const void *a, const void *b)
{
    return strcmp((*(Mount *const *)a)->target, (*(Mount *const *)b)->target);
}

void mount_plan_sort(MountPlan *plan)
{
    /* A parent's path is a prefix of its children's. */
    g_ptr_array_sort(plan, by_target);
}

const Mount *mount_plan_cover(const MountPlan *plan, const char *path)
{
    const Mount *deepest = NULL;
    for (guint i = 0; i < plan->len; i++) {
        const Mount *mount = plan->pdata[i];
        if (path_is_within(path, mount->target) &&
            (!deepest || strlen(mount->target) > strlen(deepest->target)))
            deepest = mount;
    }
    return deepest;
}

static bool shows_host(const Mount *mount)
{
    return mount && mount->kind == MOUNT_READ_ONLY && g_str_equal(mount->source, mount->target);
}

/* Whether entries can be added there. */
static bool is_blank(const Mount *mount)
{
    return !mount || mount->kind == MOUNT_TMPFS;
}

static bool has_entry_within(const MountPlan *plan, const char *path, bool only_tmpfs)
{
    for (guint i = 0; i < plan->len; i++) {
        const Mount *mount = plan->pdata[i];
        if ((!only_tmpfs || mount->kind == MOUNT_TMPFS) && path_is_within(mount->target, path))
            return true;
    }
    return false;
}

/* Resolves `path` from the directory `from`, one name at a time. */
static char *follow(MountPlan *plan, const char *from, const char *path, int *links_left)
{
    g_autofree char *here = g_strdup(path[0] == '/' ? "/" : from);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *next = g_canonicalize_filename(*name, here);
        const Mount *cover = mount_plan_cover(plan, next);
        struct stat info;
        if ((cover && (cover->kind == MOUNT_WRITABLE || cover->kind == MOUNT_OVERLAY)) ||
            lstat(next, &info) < 0)
            return NULL;
        if (S_ISLNK(info.st_mode)) {
            g_autofree char *text = g_file_read_link(next, NULL);
            char *end = text && (*links_left)-- > 0 ? follow(plan, here, text, links_left) : NULL;
            if (!end)
                return NULL;
            if (is_blank(mount_plan_cover(plan, next)) && !has_entry_within(plan, next, false))
                mount_plan_add(plan, MOUNT_SYMLINK, next, end);
            g_free(next);
            next = end;
        }
        g_free(here);
        here = g_steal_pointer(&next);
    }
    return g_steal_pointer(&here);
}

char *mount_plan_follow(MountPlan *plan, const char *path)
{
    int links_left = SYMLINKS_MAX;
    return path[0] == '/' ? follow(plan, "/", path, &links_left) : NULL;
}

/* Drops what a new read-only tree at `top` would show anyway. */
static void drop_shown(MountPlan *plan, const char *top)
{
    for (guint i = plan->len; i-- > 0;) {
        const Mount *mount = plan->pdata[i];
        if ((mount->kind == MOUNT_SYMLINK || shows_host(mount)) &&
            path_is_within(mount->target, top))
            g_ptr_array_remove_index(plan, i);
    }
}

bool mount_plan_expose(MountPlan *plan, const char *path)
{
    g_autofree char *real = mount_plan_follow(plan, path);
    if (!real)
        return false;
    const Mount *cover = mount_plan_cover(plan, real);
    if (!is_blank(cover))
        return shows_host(cover);
    struct stat info;
    if (has_entry_within(plan, real, true) || stat(real, &info) < 0 ||
        !(S_ISDIR(info.st_mode) || S_ISREG(info.st_mode)))
        return false;
    drop_shown(plan, real);
    mount_plan_add(plan, MOUNT_READ_ONLY, real, real);
    return true;
}

bool mount_plan_hide(MountPlan *plan, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return real && shows_host(mount_plan_cover(plan, real)) &&
           mount_plan_add(plan, MOUNT_EMPTY, real, NULL);
}

static bool exists_below(const char *dir, const char *rest)
{
    g_autofree char *path = dir ? g_strconcat(dir, rest, NULL) : NULL;
    struct stat info;
    return path && lstat(path, &info) == 0;
}

bool mount_plan_has(const MountPlan *plan, const char *path)
{
    const Mount *cover = mount_plan_cover(plan, path);
    if (is_blank(cover) || cover->kind == MOUNT_EMPTY)
        return false;
    const char *rest = path + strlen(cover->target);
    bool is_tree = cover->kind == MOUNT_READ_ONLY || cover->kind == MOUNT_WRITABLE ||
                   cover->kind == MOUNT_OVERLAY;
    return !*rest ||
           (is_tree && (exists_below(cover->source, rest) || exists_below(cover->upper, rest)));
}

bool mount_plan_is_blank(const MountPlan *plan, const char *path)
{
    return is_blank(mount_plan_cover(plan, path));
}
