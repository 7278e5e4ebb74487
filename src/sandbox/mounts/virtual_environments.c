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

bool virtual_environment_expose_interpreter(MountPlan *plan, const char *environment)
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
    return !real || mount_plan_has(plan, real);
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

void virtual_environment_expose_active(MountPlan *plan, char ***env, GPtrArray *left)
{
    g_autofree char *active = find_active();
    if (!active)
        return;
    g_autofree char *mark = g_build_filename(active, "pyvenv.cfg", NULL);
    if (!mount_plan_has(plan, mark)) {
        const char *flag = mount_plan_is_blank(plan, active) ? "--mount" : "--personal";
        g_ptr_array_add(
            left, g_strdup_printf("the active virtual environment %s (see %s)", active, flag));
        return;
    }
    *env = g_environ_setenv(*env, "VIRTUAL_ENV", active, TRUE);
    if (!virtual_environment_expose_interpreter(plan, active))
        g_ptr_array_add(left, g_strdup_printf(VIRTUAL_ENVIRONMENT_LACKS_INTERPRETER, active));
}
