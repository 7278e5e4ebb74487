#include "policy/agents/settings/types.h"

const char *agent_settings_get(const AgentSettings *settings, const char *variable)
{
    const char *value = g_environ_getenv(settings->variables, variable);
    return value && *value ? value : NULL;
}

void agent_settings_pass(const AgentSettings *settings, const json_t *part, char ***env)
{
    g_auto(GStrv) names = json_to_strv(json_object_get(part, "pass"));
    for (char **name = names; *name; name++)
        if (agent_settings_get(settings, *name))
            *env = g_environ_setenv(*env, *name, agent_settings_get(settings, *name), FALSE);
}

bool agent_settings_is_for(const AgentSettings *settings, const char *agent)
{
    const Preset *preset = settings->preset;
    return g_str_equal(json_get_string(preset->spec, "settings") ?: preset->name, agent);
}

static void cloud_free(Cloud *cloud)
{
    g_free(cloud->title);
    g_free(cloud->origin);
    g_free(cloud->region);
    g_strfreev(cloud->env);
    json_decref(cloud->headers);
    g_free(cloud->identity.source);
    g_free(cloud->identity.file);
    g_clear_pointer(&cloud->identity.aws_keys, g_ptr_array_unref);
    json_decref(cloud->identity.google);
    g_free(cloud->identity.quota_project);
    g_free(cloud->key_variable);
    g_free(cloud);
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
    g_clear_pointer(&settings->cloud, cloud_free);
    g_free(settings->subscription_token);
    g_free(settings->login_conflict);
    json_decref(settings->origins);
    json_decref(settings->provider_errors);
    json_decref(settings->project_files);
    g_free(settings);
}
