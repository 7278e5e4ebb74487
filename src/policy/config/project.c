#include "policy/config/project.h"

GPtrArray *project_read(const Setting *project, const char *github_host, GError **error)
{
    size_t count = json_array_size(project->details);
    if (count == 0 || count > PROJECT_REPOSITORIES_MAX) {
        error_set(error, "expected a list of 1 to %d repositories", PROJECT_REPOSITORIES_MAX);
        return NULL;
    }
    g_autoptr(GPtrArray) remotes = remote_list_new();
    for (size_t i = 0; i < count; i++) {
        json_t *member = json_array_get(project->details, i);
        const char *text = json_string_value(member);
        int active = true;
        if (!text &&
            !json_take(member, NULL, "{s:s, s?b !}", "repository", &text, "active", &active)) {
            error_set(error,
                      "expected OWNER/NAME, a URL, or a map of \"repository\" and \"active\"");
            return NULL;
        }
        g_autoptr(Remote) remote = remote_parse(text, github_host, error);
        if (!remote)
            return NULL;
        if (active && !remote_list_find(remotes, remote))
            g_ptr_array_add(remotes, g_steal_pointer(&remote));
    }
    return g_steal_pointer(&remotes);
}

GPtrArray *project_find(const Config *config, const char *name, const char *github_host,
                        GError **error)
{
    const GPtrArray *projects = config_all(config, KEY_PROJECTS);
    for (guint i = 0; i < projects->len; i++) {
        const Setting *project = projects->pdata[i];
        if (g_ascii_strcasecmp(project->text, name) == 0)
            return project_read(project, github_host, error);
    }
    error_set_as(ERROR_NOT_FOUND, error,
                 "there is no project \"%s\" under `projects` in your config.yaml", name);
    return NULL;
}
