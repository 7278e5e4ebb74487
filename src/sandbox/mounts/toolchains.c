/* A layout applies to an entry of PATH that matches its "entry" glob and has its "if" path. Its
 * "show" paths start from the entry, from "~" or from a variable. Its "members" are such paths too,
 * of directories whose members are shown one by one. Its "programs" are links into another
 * installation, which is then treated like an entry of PATH; and so is each link in the entry that
 * leads below "links_into". */
#include "sandbox/mounts/toolchains.h"

#include "base/json.h"
#include "base/tree.h"
#include "sandbox/mounts/system_root.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

extern const char data_toolchains[];

enum {
    PATH_ENTRIES_MAX = 256
};

typedef struct {
    MountPlan *plan;
    char ***env; /* NULL to set nothing */
    json_t *layouts;
} Search;

static bool expose_entry(Search *search, const char *entry, bool follow_programs);

static char *locate(const char *entry, const char *path)
{
    if (path[0] != '~' && path[0] != '$')
        return g_build_filename(entry, path, NULL);
    const char *rest = strchr(path, '/');
    g_autofree char *name = g_strndup(path + 1, (size_t)(rest - path) - 1);
    const char *start = g_getenv(path[0] == '~' ? "HOME" : name);
    return start && *start ? g_strconcat(start, rest, NULL) : NULL;
}

static bool applies(const json_t *layout, const char *entry)
{
    const char *glob = json_get_string(layout, "entry");
    if (glob && fnmatch(glob, entry, 0) != 0)
        return false;
    const char *mark = json_get_string(layout, "if");
    g_autofree char *path = mark ? locate(entry, mark) : NULL;
    return !mark || (path && access(path, F_OK) == 0);
}

/* The program's file, and the installation that it is part of. */
static void expose_program(Search *search, const char *path)
{
    g_autofree char *real = mount_plan_follow(search->plan, path);
    if (!real)
        return;
    char *modules = strstr(real, "/node_modules/");
    if (modules) {
        modules[strlen("/node_modules")] = '\0';
    } else {
        g_autofree char *dir = g_path_get_dirname(real);
        expose_entry(search, dir, false);
    }
    mount_plan_expose(search->plan, real);
}

/* The directory itself stays writable, so that a tool can install another version there. Hidden
 * members are its lock and temporary files. A link that leads out of it shows nothing. */
static void expose_members(MountPlan *plan, const char *path)
{
    g_autofree char *real = mount_plan_follow(plan, path);
    g_autoptr(GDir) dir = real ? g_dir_open(real, 0, NULL) : NULL;
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *member = g_build_filename(real, name, NULL);
        g_autofree char *target = realpath(member, NULL);
        if (name[0] != '.' && target && path_is_within(target, real))
            mount_plan_expose(plan, member);
    }
}

static void expose_links(Search *search, const char *entry, const char *top)
{
    g_autoptr(DIR) listing = tree_open(AT_FDCWD, entry);
    for (struct dirent *each; listing && (each = tree_next(listing));) {
        g_autofree char *path = g_build_filename(entry, each->d_name, NULL);
        g_autofree char *real = each->d_type == DT_REG ? NULL : realpath(path, NULL);
        if (real && path_is_within(real, top) && g_file_test(real, G_FILE_TEST_IS_REGULAR))
            expose_program(search, path);
    }
}

static void apply(Search *search, const json_t *layout, const char *entry, bool follow_programs)
{
    size_t i = 0;
    json_t *item = NULL;
    json_array_foreach (json_object_get(layout, "show"), i, item) {
        g_autofree char *path = locate(entry, json_string_value(item));
        if (path)
            mount_plan_expose(search->plan, path);
    }
    json_array_foreach (json_object_get(layout, "members"), i, item) {
        g_autofree char *path = locate(entry, json_string_value(item));
        if (path)
            expose_members(search->plan, path);
    }
    json_array_foreach (json_object_get(layout, "programs"), i, item) {
        g_autofree char *path = locate(entry, json_string_value(item));
        if (follow_programs)
            expose_program(search, path);
    }
    const char *top = json_get_string(layout, "links_into");
    if (top && follow_programs)
        expose_links(search, entry, top);
    json_array_foreach (json_object_get(layout, "env"), i, item) {
        const char *name = json_string_value(item);
        if (search->env && g_getenv(name))
            *search->env = g_environ_setenv(*search->env, name, g_getenv(name), TRUE);
    }
}

static bool holds_only_programs(const char *dir)
{
    static const char *const names[] = {"bin", "sbin", "shims", "condabin", ".bin", NULL};
    return g_strv_contains(names, strrchr(dir, '/') + 1);
}

/* Whether the entry is of any use inside. */
static bool expose_entry(Search *search, const char *entry, bool follow_programs)
{
    g_autofree char *real = mount_plan_follow(search->plan, entry);
    if (!real)
        return false;
    const Mount *cover = mount_plan_cover(search->plan, real);
    /* A program of the system may need more too, as rustup does its toolchains. */
    bool is_system = cover && path_is_within(real, "/usr");

    if (!search->layouts)
        search->layouts = json_parse(span_of(data_toolchains), NULL);
    bool useful = is_system || (holds_only_programs(real) && mount_plan_expose(search->plan, real));
    size_t i = 0;
    json_t *layout = NULL;
    json_array_foreach (search->layouts, i, layout) {
        if (applies(layout, entry)) {
            apply(search, layout, entry, follow_programs);
            useful = true;
        }
    }
    if (g_str_has_suffix(real, "/node_modules/.bin")) {
        g_autofree char *modules = g_path_get_dirname(real);
        mount_plan_expose(search->plan, modules);
    }
    return useful;
}

static bool is_planned(const MountPlan *plan, const char *entry)
{
    for (guint i = 0; i < plan->len; i++)
        if (path_is_within(((const Mount *)plan->pdata[i])->target, entry))
            return true;
    const Mount *cover = mount_plan_cover(plan, entry);
    return cover && cover->kind != MOUNT_TMPFS;
}

void toolchains_expose(MountPlan *plan, char ***env)
{
    Search search = {.plan = plan, .env = env};
    g_autofree char *wanted = g_strconcat(g_getenv("PATH") ?: "", ":" SYSTEM_PATH, NULL);
    g_auto(GStrv) entries = g_strsplit(wanted, ":", -1);
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
    for (char **entry = entries; *entry && kept->len < PATH_ENTRIES_MAX; entry++) {
        bool absolute = **entry == '/';
        g_autofree char *dir = absolute ? g_canonicalize_filename(*entry, NULL) : g_strdup(*entry);
        if (*dir && !g_ptr_array_find_with_equal_func(kept, dir, g_str_equal, NULL) &&
            (!absolute || expose_entry(&search, dir, true) || is_planned(plan, dir)))
            g_ptr_array_add(kept, g_steal_pointer(&dir));
    }
    g_ptr_array_add(kept, NULL);
    g_autofree char *path = g_strjoinv(":", (char **)kept->pdata);
    *env = g_environ_setenv(*env, "PATH", path, TRUE);
    json_decref(search.layouts);
}

void toolchains_expose_program(MountPlan *plan, const char *name)
{
    /* A relative path means a file of the workspace. */
    if (name[0] != '/' && strchr(name, '/'))
        return;
    g_autofree char *path = g_find_program_in_path(name);
    Search search = {.plan = plan};
    if (path)
        expose_program(&search, path);
    json_decref(search.layouts);
}

void toolchains_mount_program_at(MountPlan *plan, const char *name, const char *place, char ***env)
{
    /* The host's symlinks on the way to it must not take the place of the root's own. */
    g_autoptr(MountPlan) trial = mount_plan_new();
    mount_plan_extend(trial, plan);
    g_autofree char *path = strchr(name, '/') ? NULL : g_find_program_in_path(name);
    g_autofree char *real = path ? mount_plan_follow(trial, path) : NULL;
    if (!real)
        return;
    const char *rest = strstr(real, "/node_modules/");
    g_autofree char *source =
        rest ? g_strndup(real, (size_t)(rest - real) + strlen("/node_modules")) : g_strdup(real);
    const char *last = strrchr(source, '/');
    g_autofree char *target = g_strconcat(place, "/lib", last, NULL);
    g_autofree char *program = g_strconcat(place, "/lib", rest ?: last, NULL);
    g_autofree char *link = g_build_filename(place, "bin", name, NULL);
    g_autofree char *search = g_strconcat(g_environ_getenv(*env, "PATH"), ":", place, "/bin", NULL);
    mount_plan_add(plan, MOUNT_READ_ONLY, target, source);
    mount_plan_add(plan, MOUNT_SYMLINK, link, program);
    *env = g_environ_setenv(*env, "PATH", search, TRUE);
}
