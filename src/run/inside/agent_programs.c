#include "run/inside/agent_programs.h"

#define PROGRAMS_INSIDE "/.postern/programs"
#define CACHE_PREFIX ".cache/"

/* Returns the real path of the program at `place` below the user's home, or NULL if it is not
 * there. */
static char *find_copy(const char *place)
{
    g_autofree char *path =
        g_str_has_prefix(place, CACHE_PREFIX)
            ? g_build_filename(g_get_user_cache_dir(), place + strlen(CACHE_PREFIX), NULL)
            : g_build_filename(g_get_home_dir(), place, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE)
               ? realpath(path, NULL)
               : NULL;
}

void agent_programs_expose(const AgentGrant *agent, const Observer *observer, MountPlan *plan,
                           char ***env)
{
    bool has_added = false;
    const char *name;
    json_t *place;
    json_object_foreach (json_object_get(agent->spec, "programs"), name, place) {
        g_autofree char *installed = g_find_program_in_path(name);
        g_autofree char *copy = installed ? NULL : find_copy(json_string_value(place));
        g_autofree char *target = g_build_filename(PROGRAMS_INSIDE, name, NULL);
        if (copy)
            mount_plan_add(plan, MOUNT_READ_ONLY, target, copy);
        else if (!installed)
            observer_say(observer, NOTICE_INFO,
                         "%s is not on your PATH, and %s cannot download it in a run, so its tools "
                         "that use %s will fail; install that program",
                         name, agent->name, name);
        has_added |= copy != NULL;
    }
    if (!has_added)
        return;
    g_autofree char *search =
        g_strconcat(g_environ_getenv(*env, "PATH"), ":" PROGRAMS_INSIDE, NULL);
    *env = g_environ_setenv(*env, "PATH", search, TRUE);
}
