#include "policy/agents/settings/types.h"

const char *agent_settings_get(const AgentSettings *settings, const char *variable)
{
    const char *value = g_environ_getenv(settings->variables, variable);
    return value && *value ? value : NULL;
}

void agent_settings_free(AgentSettings *settings)
{
    if (!settings)
        return;
    preset_free(settings->preset);
    g_strfreev(settings->variables);
    g_strfreev(settings->own_keys);
    g_strfreev(settings->keys);
    g_hash_table_unref(settings->gateways);
    g_free(settings->login_conflict);
    json_decref(settings->origins);
    json_decref(settings->provider_errors);
    json_decref(settings->project_files);
    g_free(settings);
}
