#include "state/agent_history.h"

#include "base/file.h"

json_t *history_prepare(const char *dir, const Policy *policy, const Identity *identity,
                        GError **error)
{
    g_autoptr(json_t) places = json_object();
    g_auto(GStrv) names =
        json_to_strv(policy->agent ? json_object_get(policy->agent->spec, "history") : NULL);
    for (char **name = names; *name; name++) {
        g_autofree char *flat = g_uri_escape_string(*name, NULL, FALSE);
        g_autofree char *path = g_build_filename(dir, flat, NULL);
        if (!file_make_dirs(dir, error) ||
            (!g_file_test(path, G_FILE_TEST_EXISTS) && !identity_make_dir(identity, path, error)))
            return NULL;
        json_object_set_new(places, *name, json_text(path));
    }
    return g_steal_pointer(&places);
}
