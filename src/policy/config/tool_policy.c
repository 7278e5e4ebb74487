#include "policy/config/tool_policy.h"

#include "policy/agents/preset.h"
#include "policy/config/profile.h"

bool tool_policy_is_on(const Policy *policy)
{
    const Setting *setting = config_get(policy->config, KEY_TOOL_POLICY);
    return policy->agent && json_object_get(policy->agent->spec, "tools") &&
           (!setting || setting->number);
}

static bool may_write_github(const Config *config)
{
    g_auto(GStrv) asked = config_texts(config, KEY_ASK_PATHS);
    g_auto(GStrv) exempt = config_texts(config, KEY_GATE_UNPROTECT);
    g_autofree char *first = g_strjoinv("\n", asked), *second = g_strjoinv("\n", exempt);
    return strstr(first, ".github") || strstr(second, ".github");
}

json_t *tool_policy_rules(const Policy *policy, json_t *workspaces)
{
    const Config *config = policy->config;
    g_auto(GStrv) asked = config_texts(config, KEY_ASK_COMMANDS);
    return json_pack("{s:b, s:b, s:b, s:o, s:o}", "github", may_write_github(config), "web",
                     profile_has(config, "web"), "write", profile_repository_is(config, "write"),
                     "workspaces", workspaces, "ask", json_from_strv((const char *const *)asked));
}

void tool_policy_install(Policy *policy)
{
    if (!tool_policy_is_on(policy))
        return;
    const json_t *tools = json_object_get(policy->agent->spec, "tools");
    preset_add_files(policy->agent->files, json_object_get(tools, "always"));
    if (!profile_has(policy->config, "web"))
        preset_add_files(policy->agent->files, json_object_get(tools, "no_web"));
    if (!may_write_github(policy->config) && !profile_repository_is(policy->config, "none"))
        preset_add_files(policy->agent->files, json_object_get(tools, "no_github"));
    if (policy->access->identity != IDENTITY_WRITE)
        preset_add_files(policy->agent->files, json_object_get(tools, "no_push"));
}
