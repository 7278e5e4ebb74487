#include "policy/agents/subscription.h"

#include "policy/agents/login.h"

/* The edge's copy has a name of its own, since a variable that the edge holds counts as brokered.
 */
#define EDGE_COPY "the subscription's token"

/* A gateway has keys of its own, and Claude Code prefers an apiKeyHelper, which sets the advice. */
static bool is_wanted(const AgentSettings *settings)
{
    return agent_settings_is_for(settings, "claude") && !settings->key_advice &&
           json_object_get(json_object_get(settings->preset->spec, "providers"),
                           SUBSCRIPTION_PROVIDER) &&
           !g_hash_table_contains(settings->gateways, SUBSCRIPTION_PROVIDER);
}

bool subscription_is_usable(const Policy *policy, const AgentSettings *settings)
{
    return is_wanted(settings) && settings->subscription_token && *settings->subscription_token &&
           !g_environ_getenv(policy->env, SUBSCRIPTION_VARIABLE);
}

bool subscription_grant(Policy *policy, const AgentSettings *settings, const char *host,
                        GError **error)
{
    const char *token = settings->subscription_token;
    if (!login_could_be_token(token))
        return fail(error, "$" SUBSCRIPTION_VARIABLE " is not a token; set it to the one word "
                           "that `claude setup-token` prints");
    policy->agent->connection = json_pack("{s:s, s:s, s:s}", "name", SUBSCRIPTION_VARIABLE, "agent",
                                          policy->agent->name, "mode", "exposed");
    policy->env = g_environ_setenv(policy->env, SUBSCRIPTION_VARIABLE, token, TRUE);
    g_ptr_array_add(policy->brokered, secret_new(EDGE_COPY, span_of(token)));
    return policy_keep_secret(policy, SUBSCRIPTION_VARIABLE, token, error) &&
           egress_bind(policy->egress, EDGE_COPY, EGRESS_EXPOSED, host, error);
}

const char *subscription_advice(const AgentSettings *settings)
{
    if (!is_wanted(settings))
        return NULL;
    if (settings->subscription_token)
        return "for a Claude subscription, run `claude setup-token` and export its token "
               "as " SUBSCRIPTION_VARIABLE;
    return agent_settings_get(settings, SUBSCRIPTION_VARIABLE)
               ? "$" SUBSCRIPTION_VARIABLE
                 " is never used for a review, a public run or on a server"
               : NULL;
}
