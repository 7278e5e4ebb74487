#include "policy/config/tool_policy.h"

#include "policy/agents/preset.h"
#include "policy/config/profile.h"

bool tool_policy_is_on(const Policy *policy)
{
    const Setting *setting = config_get(policy->config, KEY_TOOL_POLICY);
    return policy->agent && json_object_get(policy->agent->spec, "tools") &&
           (!setting || setting->number);
}

void tool_policy_install(Policy *policy)
{
    if (!tool_policy_is_on(policy))
        return;
    const json_t *tools = json_object_get(policy->agent->spec, "tools");
    preset_add_files(policy->agent->files, json_object_get(tools, "always"));
    if (!profile_has(policy->config, "web"))
        preset_add_files(policy->agent->files, json_object_get(tools, "no_web"));
    if (policy->access->identity != IDENTITY_WRITE)
        preset_add_files(policy->agent->files, json_object_get(tools, "no_push"));
}
