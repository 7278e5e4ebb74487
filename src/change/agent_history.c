#include "change/agent_history.h"

#include "base/file.h"

char **history_dir_names(const json_t *preset)
{
    char **names = json_to_strv(json_object_get(preset, "history"));
    for (char **name = names; *name; name++) {
        g_autofree char *in_home = *name;
        *name = g_uri_escape_string(in_home, NULL, FALSE);
    }
    return names;
}

json_t *history_prepare(const char *dir, const Policy *policy, const Identity *identity,
                        GError **error)
{
    const json_t *preset = policy->agent ? policy->agent->spec : NULL;
    g_autoptr(json_t) places = json_object();
    g_auto(GStrv) names = history_dir_names(preset);
    for (char **name = names; *name; name++) {
        g_autofree char *in_home = g_uri_unescape_string(*name, NULL);
        g_autofree char *path = g_build_filename(dir, *name, NULL);
        if (!file_make_dirs(dir, error) ||
            (!g_file_test(path, G_FILE_TEST_EXISTS) && !identity_make_dir(identity, path, error)))
            return NULL;
        json_object_set_new(places, in_home, json_text(path));
    }
    return g_steal_pointer(&places);
}
