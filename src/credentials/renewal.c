#include "credentials/renewal.h"

#include "credentials/google_token.h"
#include "policy/agents/login.h"

struct Renewal {
    const CredentialSource *source;
    Vault vault;
    const AgentGrant *agent;
    const json_t *broker;
    Secret *held; /* the access token that the edge has */
};

Renewal *renewal_new(const CredentialSource *source, const char *state, const Policy *policy)
{
    const AgentGrant *agent = policy->agent;
    if (agent && agent->google)
        return g_memdup2(&(Renewal){.agent = agent}, sizeof(Renewal));
    if (!agent || !agent->connection || login_is_exposed(agent->connection))
        return NULL;
    const json_t *broker = json_object_get(json_object_get(agent->spec, "login"), "broker");
    const json_t *token = login_token(agent->connection, broker, "access_token", NULL);
    Renewal *renewal = g_new(Renewal, 1);
    *renewal = (Renewal){source,
                         {state, policy->config},
                         agent,
                         broker,
                         secret_new("", span_of(json_string_value(token)))};
    return renewal;
}

static json_t *renew_connection(Renewal *renewal, Edge *edge, const Meanwhile *meanwhile,
                                GError **error)
{
    StaleLogin login = {json_get_string(renewal->agent->connection, "name"),
                        renewal->agent->name,
                        renewal->broker,
                        renewal->held,
                        edge,
                        meanwhile};
    json_t *message = renewal->source->renew_login(renewal->source, &renewal->vault, &login, error);
    if (message) {
        secret_free(renewal->held);
        renewal->held = secret_new("", span_of(json_get_text(message, "value")));
    } else {
        g_prefix_error(error, "cannot refresh the connection %s: ", login.name);
    }
    return message;
}

json_t *renewal_serve(void *data, Edge *edge, const Meanwhile *meanwhile)
{
    Renewal *renewal = data;
    const json_t *google = renewal->agent->google;
    g_autoptr(GError) error = NULL;
    json_t *message = google ? google_token_fetch(google, edge, meanwhile, &error)
                             : renew_connection(renewal, edge, meanwhile, &error);
    if (message)
        return message;
    if (google)
        g_prefix_error(&error, "cannot get a token for Vertex AI: ");
    return json_pack("{s:s, s:o, s:b}", "type", "token", "problem", json_text(error->message),
                     "final", error->code == ERROR_DENIED || error->code == ERROR_NOT_FOUND);
}

void renewal_free(Renewal *renewal)
{
    if (!renewal)
        return;
    secret_free(renewal->held);
    g_free(renewal);
}
