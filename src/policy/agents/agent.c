#include "policy/agents/agent.h"

#include "policy/agents/template.h"

void agent_grant_free(AgentGrant *agent)
{
    if (!agent)
        return;
    g_free(agent->name);
    g_free(agent->missing_key);
    g_strfreev(agent->commands);
    g_strfreev(agent->excludes);
    g_strfreev(agent->gateway_env);
    json_decref(agent->spec);
    json_decref(agent->files);
    json_decref(agent->values);
    egress_free(agent->metered);
    egress_free(agent->unneeded);
    json_decref(agent->connection);
    json_decref(agent->login);
    json_decref(agent->aws);
    json_decref(agent->google);
    g_free(agent->credential_file);
    g_free(agent);
}

json_t *agent_grant_files(const AgentGrant *agent, const char *home, const char *workspace)
{
    g_autoptr(GDateTime) time = g_date_time_new_now_utc();
    g_autofree char *now = g_date_time_format_iso8601(time);
    g_autoptr(json_t) values = json_pack("{s:o, s:o, s:s}", "home", json_text(home), "workspace",
                                         json_text(workspace), "now", now);
    json_object_update(values, agent->values);
    json_t *files = json_object();
    const char *path;
    json_t *template;
    json_object_foreach (agent->files, path, template) {
        g_autofree char *text = template_fill(template, TEMPLATE_FILE, values);
        json_object_set_new(files, path, json_text(text));
    }
    return files;
}
