#include "policy/config/team_settings.h"

#include "policy/config/trust.h"

#define OF_REQUEST "the request"

enum {
    WAIT_MS_MAX = 8 * 60 * 60 * 1000 /* a waiting run occupies a worker's slot */
};

static bool is_allowed(const Config *in_force, const Setting *setting, bool is_from_project)
{
    Setting as_host = *setting;
    as_host.key = KEY_ALLOW;
    switch (setting->key) {
    case KEY_ASK_HOSTS:
        return trust_judge(in_force, NULL, &as_host) != TRUST_WAITS;
    case KEY_ASK_FORGE:
    case KEY_ASK_COMMANDS:
    case KEY_TOOL_POLICY:
        return true;
    case KEY_ASK_TIMEOUT:
    case KEY_THREAD_IDLE:
        return setting->number <= WAIT_MS_MAX;
    case KEY_ASK_PATHS:
        return is_from_project;
    case KEY_REVIEW_AGENT: /* it would bypass restrict.agents, which checks only "agent" */
        return false;
    default:
        return trust_judge(in_force, NULL, setting) != TRUST_WAITS;
    }
}

static bool add_one(Config *in_force, Config *added, ConfigKey key, const json_t *value,
                    bool is_from_project, GError **error)
{
    const char *name = config_keys[key].name;
    g_autofree char *text = g_strdup(json_string_value(value)) ?: json_print(value, false);
    if (!*text || json_is_object(value) || json_is_array(value) || json_is_null(value))
        return fail(error, "%s: expected a value, or a list of values", name);
    g_autoptr(Setting) setting =
        setting_new(key, FROM_OPERATOR, is_from_project ? "the project" : OF_REQUEST, text, error);
    if (!setting)
        return false;
    if (!is_allowed(in_force, setting, is_from_project))
        return fail(error, "%s: %.200s is more than %s allows", name, setting->text,
                    is_from_project ? "the operator's config"
                                    : "the project or the operator's config");
    config_add(in_force, setting);
    if (added != in_force)
        config_add(added, setting);
    return true;
}

static bool add_all(Config *in_force, Config *added, const json_t *settings, bool is_from_project,
                    GError **error)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)settings, name, value) {
        ConfigKey key = config_key_named(name);
        if (key == KEY_COUNT)
            return fail(error, "there is no setting \"%.80s\"", name);
        g_autoptr(json_t) values =
            json_is_array(value) ? json_incref(value) : json_pack("[O]", value);
        for (size_t i = 0; i < json_array_size(values); i++)
            if (!add_one(in_force, added, key, json_array_get(values, i), is_from_project, error))
                return false;
    }
    return true;
}

bool team_settings_force(Config *config, ConfigKey key, const char *text, GError **error)
{
    g_autoptr(Setting) setting =
        text ? setting_new(key, FROM_FLAG, config_keys[key].name, text, error) : NULL;
    if (setting)
        config_add(config, setting);
    return setting || !text;
}

bool team_settings_apply(Config *in_force, Config *added, const json_t *project,
                         const json_t *request, GError **error)
{
    static const ConfigKey named[] = {KEY_AGENT, KEY_PROFILE, KEY_CHANNEL, KEY_CONNECTION};
    if (!add_all(in_force, added, project, true, error) ||
        !add_all(in_force, added, json_object_get(request, "settings"), false, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++)
        if (!team_settings_force(added, named[i],
                                 json_get_string(request, config_keys[named[i]].name), error))
            return false;
    return !json_member_is(request, "tier", "public") ||
           team_settings_force(added, KEY_TIER, "public", error);
}

bool team_settings_check(const Policy *policy, GError **error)
{
    for (const ConfigKey *key = (const ConfigKey[]){KEY_ALLOW, KEY_ASK_HOSTS, KEY_COUNT};
         *key != KEY_COUNT; key++) {
        const GPtrArray *settings = config_all(policy->config, *key);
        for (guint i = 0; i < settings->len; i++) {
            const Setting *each = settings->pdata[i];
            if (g_str_equal(each->origin, OF_REQUEST) && trust_credential_at(policy, each))
                return fail(error,
                            "%s: %s is where $%s goes, so only the project can have a rule for "
                            "that host; remove the rule from the request",
                            config_keys[*key].name, each->text, trust_credential_at(policy, each));
        }
    }
    return true;
}
