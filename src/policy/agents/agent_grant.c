#include "policy/agents/agent_grant.h"

#include "policy/agents/cloud/grant.h"
#include "policy/agents/gateway.h"
#include "policy/agents/login.h"
#include "policy/agents/subscription.h"
#include "policy/agents/template.h"
#include "policy/config/profile.h"

enum {
    KEY_TAIL_BYTES = 20
};

static char **strings(const json_t *object, const char *key)
{
    return json_to_strv(json_object_get(object, key));
}

/* Sets the variables in the "env" of `part`, which is a preset, a provider or a login, unless they
 * are set already. `key` fills in {{key}}, and may be NULL. */
static void set_variables(Policy *policy, const json_t *part, const char *key)
{
    g_autoptr(json_t) values = json_pack("{s:o}", "key", json_text(key ?: ""));
    const char *name;
    json_t *template;
    json_object_foreach (json_object_get(part, "env"), name, template) {
        g_autofree char *value = template_fill(template, TEMPLATE_VARIABLE, values);
        policy->env = g_environ_setenv(policy->env, name, value, FALSE);
    }
}

static void add_env_and_files(Policy *policy, const json_t *part, const char *key)
{
    AgentGrant *agent = policy->agent;
    set_variables(policy, part, key);
    preset_merge(agent->files, json_object_get(part, "files"));
    if (key && !json_object_get(agent->values, "key")) {
        json_object_set_new(agent->values, "key", json_text(key));
        json_object_set_new(agent->values, "key_tail",
                            json_text(key + strlen(key) - MIN(strlen(key), KEY_TAIL_BYTES)));
    }
}

static bool add_routes(Egress *egress, const json_t *provider, const char *key, const char *origin,
                       GError **error)
{
    g_auto(GStrv) routes = strings(provider, key);
    return !*routes || egress_allow(egress, json_get_string(provider, "host"),
                                    (const char *const *)routes, origin, error);
}

static bool open_provider(Policy *policy, const json_t *provider, const char *key, GError **error)
{
    AgentGrant *agent = policy->agent;
    g_autofree char *origin = g_strconcat("agent ", agent->name, NULL);
    g_autoptr(json_t) all = json_array();
    json_array_extend(all, json_object_get(provider, "model_routes"));
    json_array_extend(all, json_object_get(provider, "routes"));
    if (json_object_get(provider, "web_routes") && profile_has(policy->config, "web"))
        json_array_extend(all, json_object_get(provider, "web_routes"));
    g_auto(GStrv) routes = json_to_strv(all);
    add_env_and_files(policy, provider, key);
    agent->is_metered |= json_array_size(json_object_get(provider, "model_routes")) > 0;
    return egress_allow(policy->egress, json_get_string(provider, "host"),
                        (const char *const *)routes, origin, error) &&
           add_routes(agent->metered, provider, "model_routes", origin, error) &&
           add_routes(agent->unneeded, provider, "unneeded_routes", origin, error);
}

static bool is_bound(const Egress *egress, const char *name, const char *host)
{
    HostPattern wanted;
    const EgressBinding *binding;
    bool valid = host_pattern_parse(host, &wanted, NULL);
    for (unsigned i = 0; valid && (binding = egress_binding(egress, i)); i++)
        if (g_str_equal(binding->name, name) && binding->target.port == wanted.port &&
            host_pattern_covers(&binding->target, &wanted.host))
            return true;
    return false;
}

/* One model provider of the preset, while it is being added to the policy. */
typedef struct {
    Policy *policy;
    const AgentSettings *settings;
    const char *name;
    const Gateway *gateway; /* or NULL */
    const json_t *provider; /* with the gateway's host and routes, if there is one */
} Candidate;

/* Gives the run the key in $`name`, which no `env` or `credentials` setting mentions. For a
 * gateway, gateway_judge_key() may leave the key out. */
static bool take_key(const Candidate *candidate, const char *name, GError **error)
{
    Policy *policy = candidate->policy;
    char **keys = candidate->settings->keys;
    GatewayKey verdict = candidate->gateway
                             ? gateway_judge_key(policy, candidate->settings, candidate->gateway,
                                                 candidate->provider, name, error)
                             : GATEWAY_KEY_BROKERED;
    if (verdict == GATEWAY_KEY_BROKERED)
        return policy_broker(policy, keys, name, json_get_string(candidate->provider, "host"),
                             error);
    if (verdict == GATEWAY_KEY_PASSED) {
        policy->env = g_environ_setenv(policy->env, name, g_environ_getenv(keys, name), TRUE);
        g_ptr_array_add(policy->warnings,
                        g_strdup_printf("$%s is too short to be replaced by a placeholder, so its "
                                        "real value is in the sandbox",
                                        name));
    }
    return verdict != GATEWAY_KEY_REFUSED;
}

/* Opens a provider if the run has a key for it. Otherwise its host stays closed, since code in the
 * sandbox could send data there with an attacker's key. `operator_env` is policy->env as it was
 * before any provider was added. */
static bool grant_provider(const Candidate *candidate, char **operator_env, GError **error)
{
    Policy *policy = candidate->policy;
    const json_t *provider = candidate->provider;
    const char *host = json_get_string(provider, "host");
    g_auto(GStrv) names = strings(provider, "credentials");
    g_autofree char *key = NULL;
    for (char **name = names; *name; name++) {
        if (!g_environ_getenv(operator_env, *name)) {
            if (!*(g_environ_getenv(candidate->settings->keys, *name) ?: ""))
                continue;
            if (!take_key(candidate, *name, error))
                return false;
        } else if (!secret_list_find(policy->brokered, *name)) {
            g_ptr_array_add(policy->warnings,
                            g_strdup_printf("--env puts the real $%s in the sandbox; leave the "
                                            "flag out, and the sandbox gets a placeholder instead",
                                            *name));
        } else if (!is_bound(policy->egress, *name, host)) {
            /* A `credentials` setting binds this key to another host, such as a gateway. */
            add_env_and_files(policy, provider, g_environ_getenv(operator_env, *name));
            continue;
        }
        key = key ?: g_strdup(g_environ_getenv(policy->env, *name));
    }
    if (*names && !key)
        return true;
    const char *provider_error =
        json_get_string(candidate->settings->provider_errors, candidate->name);
    if (provider_error)
        return fail(error, "%s", provider_error);
    return open_provider(policy, provider, key, error) &&
           (!candidate->gateway ||
            gateway_open(policy, candidate->settings, candidate->gateway, provider, error));
}

static bool grant_subscription(Policy *policy, const AgentSettings *settings, GError **error)
{
    const json_t *provider =
        json_object_get(json_object_get(policy->agent->spec, "providers"), SUBSCRIPTION_PROVIDER);
    const char *provider_error = json_get_string(settings->provider_errors, SUBSCRIPTION_PROVIDER);
    if (provider_error)
        return fail(error, "%s", provider_error);
    return subscription_grant(policy, settings, json_get_text(provider, "host"), error) &&
           open_provider(policy, provider, NULL, error);
}

/* For an agent that has none of the keys that `wanted` lists. */
static bool do_without_key(Policy *policy, const AgentSettings *settings, const char *wanted,
                           GError **error)
{
    AgentGrant *agent = policy->agent;
    if (subscription_is_usable(policy, settings))
        return grant_subscription(policy, settings, error);
    const char *advice = settings->key_advice ?: subscription_advice(settings);
    agent->missing_key = g_strdup_printf("%s is not set, so %s has no key%s%s", wanted, agent->name,
                                         advice ? "; " : "", advice ?: "");
    g_ptr_array_add(policy->warnings, g_strdup(agent->missing_key));
    return true;
}

static bool grant_providers(Policy *policy, const AgentSettings *settings, GError **error)
{
    AgentGrant *agent = policy->agent;
    g_auto(GStrv) operator_env = g_strdupv(policy->env);
    g_autoptr(GString) wanted = g_string_new(NULL);
    const char *name;
    json_t *provider;
    json_object_foreach (json_object_get(agent->spec, "providers"), name, provider) {
        const Gateway *gateway = g_hash_table_lookup(settings->gateways, name);
        g_autoptr(json_t) moved = gateway ? gateway_move_provider(provider, gateway) : NULL;
        if (!gateway && !json_object_get(provider, "host"))
            continue;
        if (!grant_provider(&(Candidate){policy, settings, name, gateway, moved ?: provider},
                            operator_env, error))
            return false;
        g_auto(GStrv) names = strings(provider, "credentials");
        if (*names)
            g_string_append_printf(wanted, "%s$%s", wanted->len ? " or " : "", *names);
    }
    if (settings->cloud)
        return cloud_grant(policy, settings, error);
    if (wanted->len > 0 && !json_object_get(agent->values, "key") && !agent->is_metered)
        return do_without_key(policy, settings, wanted->str, error);
    if (wanted->len == 0 && !agent->is_metered)
        agent->missing_key = g_strdup(settings->key_advice);
    if (agent->missing_key)
        g_ptr_array_add(policy->warnings, g_strdup(agent->missing_key));
    return true;
}

static bool adopt_preset(Policy *policy, const Preset *preset, GError **error)
{
    AgentGrant *agent = policy->agent = g_new(AgentGrant, 1);
    *agent = (AgentGrant){.name = g_strdup(preset->name),
                          .commands = strings(preset->spec, "commands"),
                          .excludes = strings(preset->spec, "exclude"),
                          .spec = json_incref(preset->spec),
                          .files = json_object(),
                          .values = json_object(),
                          .metered = egress_new(),
                          .unneeded = egress_new()};
    /* These come first, so that the files of a provider or a login override them. */
    preset_merge(agent->files, json_object_get(agent->spec, "files"));
    g_auto(GStrv) unneeded = strings(agent->spec, "unneeded_hosts");
    for (char **host = unneeded; *host; host++)
        if (!egress_allow(agent->unneeded, *host, NULL, agent->name, error))
            return false;
    return true;
}

/* The last step, which needs the agent's key to be known. */
static void finish(Policy *policy)
{
    const AgentGrant *agent = policy->agent;
    if (agent)
        set_variables(policy, agent->spec, json_get_string(agent->values, "key"));
    /* A run with no key at all, such as one that only runs a test suite, needs no warning. */
    if ((config_get(policy->config, KEY_MAX_REQUESTS) ||
         config_get(policy->config, KEY_MAX_TOKENS)) &&
        policy->secrets->len > 0 && !(agent && agent->is_metered))
        g_ptr_array_add(
            policy->warnings,
            g_strdup("the budget limits nothing: it counts only a known agent's requests to its "
                     "model, and this run has no such agent or no key for it; see --agent"));
}

static bool grant_keys(Policy *policy, const AgentSettings *settings, GError **error)
{
    if (policy->agent && !settings->is_set_up_by_hand && !grant_providers(policy, settings, error))
        return false;
    finish(policy);
    return true;
}

static bool is_set_by_flag(const Policy *policy, ConfigKey key)
{
    const Setting *setting = config_get(policy->config, key);
    return setting && setting->source == FROM_FLAG;
}

const char *agent_grant_wanted_connection(const Policy *policy)
{
    return policy->agent || is_set_by_flag(policy, KEY_CONNECTION)
               ? config_text(policy->config, KEY_CONNECTION)
               : NULL;
}

bool agent_grant(Policy *policy, const AgentSettings *settings, GError **error)
{
    return (!settings->preset || adopt_preset(policy, settings->preset, error)) &&
           (agent_grant_wanted_connection(policy) || grant_keys(policy, settings, error));
}

bool agent_grant_connection(Policy *policy, json_t *connection, const AgentSettings *settings,
                            GError **error)
{
    /* A connection in the config file is a default for its own agent; other agents use API keys. */
    if (!is_set_by_flag(policy, KEY_CONNECTION) &&
        !g_str_equal(policy->agent->name, json_get_string(connection, "agent")))
        return grant_keys(policy, settings, error);
    if (settings->login_conflict)
        return fail(error,
                    "%s names a gateway or a cloud, but the connection %s works only with its own "
                    "provider; run with a key and no connection, or remove that setting",
                    settings->login_conflict, json_get_string(connection, "name"));
    if (!policy->agent) {
        g_autoptr(Preset) preset =
            preset_named(policy->config, json_get_string(connection, "agent"), error);
        if (!preset || !adopt_preset(policy, preset, error))
            return false;
    }
    policy->agent->connection = json_incref(connection);
    g_autofree char *key = NULL;
    if (!login_grant(policy, &key, error))
        return false;
    const json_t *login = json_object_get(policy->agent->spec, "login");
    const char *name;
    json_t *provider;
    json_object_foreach (json_object_get(login, "providers"), name, provider)
        if (!open_provider(policy, provider, key, error))
            return false;
    add_env_and_files(policy, login, key);
    agent_settings_pass(settings, login, &policy->env);
    finish(policy);
    return true;
}

json_t *agent_grant_for_edge(const Policy *policy)
{
    const AgentGrant *agent = policy->agent;
    if (!agent)
        return NULL;
    return json_pack("{s:o, s:o, s:I, s:I, s:O*, s:O*}", "metered", egress_to_json(agent->metered),
                     "unneeded", egress_to_json(agent->unneeded), "max_requests",
                     (json_int_t)config_number(policy->config, KEY_MAX_REQUESTS), "max_tokens",
                     (json_int_t)config_number(policy->config, KEY_MAX_TOKENS), "login",
                     agent->login, "aws", agent->aws);
}
