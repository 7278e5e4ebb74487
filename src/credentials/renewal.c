#include "credentials/renewal.h"

#include "base/channel.h"
#include "base/fd.h"
#include "credentials/connection.h"
#include "policy/agents/login.h"

struct Renewal {
    Vault vault;
    const char *name;
    const char *agent;
    const json_t *broker;
    Secret *held; /* the access token that the edge has */
};

static const char *token(const Renewal *renewal, const json_t *connection, const char *which,
                         GError **error)
{
    return json_string_value(login_token(connection, renewal->broker, which, error));
}

static void hold(Renewal *renewal, const json_t *connection)
{
    g_clear_pointer(&renewal->held, secret_free);
    renewal->held = secret_new("", span_of(token(renewal, connection, "access_token", NULL)));
}

Renewal *renewal_new(const char *state, const Policy *policy)
{
    const json_t *connection = policy->agent ? policy->agent->connection : NULL;
    if (!connection || login_is_exposed(connection))
        return NULL;
    Renewal *renewal = g_new(Renewal, 1);
    *renewal = (Renewal){{state, policy->config},
                         json_get_string(connection, "name"),
                         policy->agent->name,
                         json_object_get(json_object_get(policy->agent->spec, "login"), "broker")};
    hold(renewal, connection);
    return renewal;
}

static bool refresh(const Renewal *renewal, Edge *edge, const Meanwhile *meanwhile,
                    json_t *connection, GError **error)
{
    const json_t *broker = renewal->broker;
    g_autofree char *body = login_refresh_request(connection, broker, error);
    /* A store that cannot be written is found out before the token is spent. */
    if (!body || !connection_save(&renewal->vault, connection, error))
        return false;
    g_autoptr(json_t) answer =
        edge_refresh(edge, json_get_string(broker, "token_host"),
                     json_get_string(broker, "token_path"), body, meanwhile, error);
    if (!answer)
        return false;
    bool renewed = login_take_refresh(connection, broker, answer, error);
    return json_get_integer(answer, "status") == 200 &&
           connection_save(&renewal->vault, connection, renewed ? error : NULL) && renewed;
}

/* The refresh token stays on the server. */
static json_t *ask_server(Renewal *renewal, const Warrant *warrant, const Meanwhile *meanwhile,
                          GError **error)
{
    json_t *answer = channel_ask(
        warrant->issuer, WARRANT_SOCKET,
        json_pack("{s:s, s:s}", "type", "login", "held", secret_reveal(renewal->held).data),
        meanwhile, error);
    if (answer) {
        secret_free(renewal->held);
        renewal->held = secret_new("", span_of(json_get_text(answer, "value")));
    }
    return answer;
}

static json_t *renew(Renewal *renewal, Edge *edge, const Meanwhile *meanwhile, GError **error)
{
    AUTO_CLOSE int lock = connection_lock(renewal->vault.state, meanwhile, error);
    g_autoptr(json_t) connection =
        lock >= 0 ? connection_load(&renewal->vault, renewal->name, error) : NULL;
    if (!connection)
        return NULL;
    /* After `add --replace`, its tokens could be meant for other hosts than this run's. */
    if (!g_str_equal(json_get_string(connection, "agent"), renewal->agent)) {
        error_set(error, "it is now for %s", json_get_string(connection, "agent"));
        return NULL;
    }
    const char *stored = token(renewal, connection, "access_token", error);
    if (!stored)
        return NULL;
    if ((span_is(secret_reveal(renewal->held), stored) ||
         login_has_expired(login_expiry(connection, stored), LOGIN_MARGIN_SECONDS)) &&
        !refresh(renewal, edge, meanwhile, connection, error))
        return NULL;
    hold(renewal, connection);
    const char *value = secret_reveal(renewal->held).data;
    return json_pack("{s:s, s:s, s:I}", "type", "token", "value", value, "expires",
                     (json_int_t)login_expiry(connection, value));
}

json_t *renewal_serve(void *data, Edge *edge, const Meanwhile *meanwhile)
{
    Renewal *renewal = data;
    g_autoptr(GError) error = NULL;
    const Warrant *warrant = config_warrant(renewal->vault.config);
    json_t *message = warrant ? ask_server(renewal, warrant, meanwhile, &error)
                              : renew(renewal, edge, meanwhile, &error);
    if (message)
        return message;
    g_prefix_error(&error, "cannot refresh the connection %s: ", renewal->name);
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
