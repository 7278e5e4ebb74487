#include "policy/agents/project_files.h"

static char *alternatives(const json_t *names)
{
    g_auto(GStrv) list = json_to_strv(names);
    return *list ? g_strjoinv("|", list) : g_strdup("(?!)");
}

/* Matches a line that sets a base URL other than the usual one, or turns on a cloud provider. Its
 * group is the name. YAML's keys are the variables' names in small letters, with hyphens. */
static GRegex *pattern_for(const AgentSettings *settings, const json_t *provider)
{
    g_autofree char *urls =
        alternatives(json_object_get(json_object_get(provider, "gateway"), "variables"));
    g_autofree char *switches =
        alternatives(json_object_get(settings->preset->spec, "unsupported"));
    g_autofree char *keys = g_strdelimit(g_strdup(urls), "_", '-');
    g_autofree char *pattern = g_strdup_printf(
        "^[^#\\n]*?\\b(?|(%s|%s)(?&is)https?://(?!\\Q%s\\E(?![\\w.-]))|(%s)(?&is)(?:1|true))"
        "(?(DEFINE)(?<is>\"?\\h*+[:=]\\h*+[\"']?))",
        urls, keys, json_get_text(provider, "host"), switches);
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_CASELESS, 0, NULL);
}

static bool check_file(const AgentSettings *settings, const json_t *provider, const char *path,
                       GError **error)
{
    g_autoptr(GString) text = settings->sources->read(path, NULL);
    g_autoptr(GRegex) regex = text ? pattern_for(settings, provider) : NULL;
    g_autoptr(GMatchInfo) match = NULL;
    if (!text || !g_regex_match(regex, text->str, 0, &match))
        return true;
    const json_t *gateway = json_object_get(provider, "gateway");
    g_autofree char *name = g_match_info_fetch(match, 1);
    return fail(error,
                "%s sets %s, but a project's files cannot choose where a key goes\n"
                "export %s yourself: the gateway's URL, or https://%s%s for no gateway",
                path, name,
                json_string_value(json_array_get(json_object_get(gateway, "variables"), 0)),
                json_get_text(provider, "host"), json_get_text(gateway, "path"));
}

bool project_files_check(const AgentSettings *settings, const SettingsReader *reader,
                         const json_t *provider, GError **error)
{
    if (!settings->sources->read || !json_get_string(provider, "host") ||
        !json_array_size(json_object_get(json_object_get(provider, "gateway"), "variables")))
        return true;
    g_autofree char *home = reader_directory(settings, NULL, NULL);
    g_autofree char *directory = g_strdup(settings->sources->cwd);
    while (!g_str_equal(directory, home) && !g_str_equal(directory, "/")) {
        for (const char *const *name = reader->project_files; *name; name++) {
            g_autofree char *path = g_build_filename(directory, *name, NULL);
            if (!check_file(settings, provider, path, error))
                return false;
        }
        g_autofree char *child = directory;
        directory = g_path_get_dirname(child);
    }
    return true;
}
