#include "run/inside/user_mounts.h"

#include "sandbox/mounts/credential_files.h"

enum {
    NAMED_MAX = 5 /* hidden files that the notice lists */
};

bool user_mounts_add(char **paths, MountPlan *plan, GError **error)
{
    for (char **path = paths; path && *path; path++) {
        g_autofree char *absolute = g_canonicalize_filename(*path, NULL);
        if (!mount_plan_expose(plan, absolute))
            return fail(error,
                        "--mount %s: the path must be a file or directory that exists, is outside "
                        "the repository, and is not your whole home directory or /tmp",
                        *path);
    }
    return true;
}

/* Returns the real paths of the mounts. */
static GPtrArray *search_mounts(char **paths, const Observer *observer, GPtrArray *found)
{
    GPtrArray *named = g_ptr_array_new_with_free_func(g_free);
    for (char **path = paths; path && *path; path++) {
        g_autofree char *absolute = g_canonicalize_filename(*path, NULL);
        char *real = realpath(absolute, NULL);
        if (!real)
            continue;
        g_ptr_array_add(named, real);
        if (!credential_files_find_nearest(absolute, found))
            observer_say(observer, NOTICE_INFO,
                         "--mount %s is large, so only the %d entries nearest its top were "
                         "searched for credential files; the run can read any others",
                         *path, CREDENTIAL_QUICK_SEARCH_ENTRIES_MAX);
    }
    return named;
}

void user_mounts_hide_credentials(char **paths, const Policy *policy, const Observer *observer,
                                  MountPlan *plan, GPtrArray *found)
{
    g_autoptr(GPtrArray) named = search_mounts(paths, observer, found);
    g_autoptr(GString) list = g_string_new(NULL);
    unsigned count = 0;
    for (guint i = 0; i < found->len; i++) {
        g_autofree char *real = realpath(found->pdata[i], NULL);
        if (!real || !g_file_test(real, G_FILE_TEST_IS_REGULAR) ||
            g_ptr_array_find_with_equal_func(named, real, g_str_equal, NULL) ||
            !mount_plan_hide(plan, real))
            continue;
        if (++count <= NAMED_MAX)
            g_string_append_printf(list, "%s%s", count > 1 ? ", " : "", (char *)found->pdata[i]);
    }
    if (count > NAMED_MAX)
        g_string_append_printf(list, " and %u more", count - NAMED_MAX);
    if (count > 0)
        policy_note(policy->left, "the credentials in %s (name a file with --mount)", list->str);
}
