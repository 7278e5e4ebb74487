#include "sandbox/mounts/virtual_environments.h"

#include "base/file.h"
#include "base/tree.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    LINKS_MAX = 8,
    SETTINGS_BYTES_MAX = 65536
};

static bool has_standard_library(const char *prefix, const char *lib)
{
    g_autofree char *path = g_build_filename(prefix, lib, NULL);
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *mark = g_build_filename(path, name, "os.py", NULL);
        if (g_str_has_prefix(name, "py") && access(mark, F_OK) == 0)
            return true;
    }
    return false;
}

/* The top of the Python installation whose interpreter has the real path `real`, or NULL. */
static char *find_installation(const char *real)
{
    g_autofree char *prefix = g_canonicalize_filename("../..", real);
    g_autofree char *start = g_build_filename(prefix, "bin/py", NULL);
    g_autofree char *home = realpath(g_get_home_dir(), NULL);
    bool is_python = g_str_has_prefix(real, start) && !(home && path_is_within(home, prefix)) &&
                     (has_standard_library(prefix, "lib") || has_standard_library(prefix, "lib64"));
    return is_python ? g_steal_pointer(&prefix) : NULL;
}

/* For an environment that has a copy of its interpreter, and no link. */
static char *read_base_interpreter(const char *environment)
{
    g_autofree char *path = g_build_filename(environment, "pyvenv.cfg", NULL);
    g_autoptr(GString) text = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                  ? file_read(AT_FDCWD, path, SETTINGS_BYTES_MAX, NULL)
                                  : NULL;
    g_auto(GStrv) lines = g_strsplit(text ? text->str : "", "\n", -1);
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, "home = /"))
            return g_canonicalize_filename("python3", *line + strlen("home = "));
    return NULL;
}

/* The first path outside the environment on the way to its interpreter, or NULL. */
static char *find_interpreter(const char *environment)
{
    g_autofree char *path = g_build_filename(environment, "bin/python", NULL);
    for (int i = 0; i < LINKS_MAX && path_is_within(path, environment); i++) {
        g_autofree char *text = g_file_read_link(path, NULL);
        if (!text)
            return read_base_interpreter(environment);
        g_autofree char *dir = g_path_get_dirname(path);
        g_free(path);
        path = g_canonicalize_filename(text, dir);
    }
    return g_steal_pointer(&path);
}

static void expose_interpreter(MountPlan *plan, const char *environment, GPtrArray *left)
{
    static const char *const parts[] = {"bin", "lib", "lib64", "include"};
    g_autofree char *path = find_interpreter(environment);
    g_autofree char *real = path ? realpath(path, NULL) : NULL;
    g_autofree char *prefix = real ? find_installation(real) : NULL;
    for (size_t i = 0; prefix && i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *part = g_build_filename(prefix, parts[i], NULL);
        mount_plan_expose(plan, part);
    }
    if (prefix)
        mount_plan_expose(plan, path);
    if (real && !mount_plan_has(plan, real))
        g_ptr_array_add(left, g_strdup_printf("the interpreter of %s (see --mount)", environment));
}

static bool is_environment(const MountPlan *plan, const char *dir)
{
    g_autofree char *mark = g_build_filename(dir, "pyvenv.cfg", NULL);
    return mount_plan_has(plan, mark);
}

static char *find_active(void)
{
    const char *named = g_getenv("VIRTUAL_ENV");
    return named ? realpath(named, NULL) : NULL;
}

bool virtual_environment_has_programs_in(const char *dir)
{
    g_autofree char *active = find_active();
    return active && g_str_has_prefix(dir, active) && g_str_equal(dir + strlen(active), "/bin");
}

void virtual_environments_expose(MountPlan *plan, char ***env, GPtrArray *left)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < plan->len; i++) {
        const Mount *mount = plan->pdata[i];
        if ((mount->kind == MOUNT_OVERLAY || mount->kind == MOUNT_WRITABLE) &&
            is_environment(plan, mount->target))
            g_ptr_array_add(found, g_strdup(mount->target));
    }
    g_autofree char *active = find_active();
    if (active && is_environment(plan, active)) {
        *env = g_environ_setenv(*env, "VIRTUAL_ENV", active, TRUE);
        g_ptr_array_add(found, g_strdup(active));
    } else if (active) {
        g_ptr_array_add(
            left, g_strdup_printf("the active virtual environment %s (see %s)", active,
                                  mount_plan_is_blank(plan, active) ? "--mount" : "--personal"));
    }
    for (guint i = 0; i < found->len; i++)
        expose_interpreter(plan, found->pdata[i], left);
}
