#include "policy/agents/cloud/grant.h"

enum {
    LONG_AGO = 1 /* as a time of expiry; 0 would mean never */
};

static bool grant_aws(Policy *policy, const AgentSettings *settings, GError **error)
{
    const Cloud *cloud = settings->cloud;
    json_t *services = json_object(), *provider;
    policy->agent->aws = json_pack("{s:s, s:s, s:o}", "credential", cloud->identity.name, "region",
                                   cloud->region, "services", services);
    const char *name;
    json_object_foreach (json_object_get(settings->preset->spec, "providers"), name, provider) {
        const Gateway *gateway = g_hash_table_lookup(settings->gateways, name);
        json_object_set(services, gateway->url.inside.host.text,
                        json_object_get(provider, "service"));
    }
    for (guint i = 0; i < cloud->identity.aws_keys->len; i++) {
        const Secret *key = cloud->identity.aws_keys->pdata[i];
        g_ptr_array_add(policy->brokered, secret_new(secret_name(key), secret_reveal(key)));
        if (!policy_keep_secret(policy, secret_name(key), secret_reveal(key).data, error))
            return false;
    }
    return true;
}

/* The edge takes the made-up key for an expired token, so the first request fetches a real one. */
static bool grant_google(Policy *policy, const CloudIdentity *identity, GError **error)
{
    policy->agent->google = json_incref(identity->google);
    policy->agent->login =
        json_pack("{s:s, s:i, s:{s:s*}}", "credential", identity->name, "expires", LONG_AGO,
                  "google", "quota_project", identity->quota_project);
    const char *token = json_get_string(identity->google, "refresh_token");
    return !token || policy_keep_secret(policy, "the Google refresh token", token, error);
}

bool cloud_grant(Policy *policy, const AgentSettings *settings, GError **error)
{
    const Cloud *cloud = settings->cloud;
    const CloudIdentity *identity = &cloud->identity;
    AgentGrant *agent = policy->agent;
    for (char **entry = cloud->env; *entry; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, "=", 2);
        agent->gateway_env = g_environ_setenv(agent->gateway_env, parts[0], parts[1], TRUE);
    }
    if (!identity->name) {
        policy_note(policy->brought, "%s", cloud->title);
        return true;
    }
    policy_note(policy->brought, "%s (as %s)", cloud->title, identity->source);
    /* The identity's name is no valid variable, so no other setting can bind it to a host. */
    agent->gateway_env = g_environ_setenv(agent->gateway_env, cloud->key_variable,
                                          g_environ_getenv(policy->env, identity->name), TRUE);
    policy->env = g_environ_unsetenv(policy->env, identity->name);
    agent->credential_file = g_strdup(identity->file);
    return identity->google ? grant_google(policy, identity, error)
                            : grant_aws(policy, settings, error);
}
