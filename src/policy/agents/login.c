#include "policy/agents/login.h"

#include "base/scrub.h"
#include "policy/agents/jwt.h"
#include "policy/agents/template.h"

bool login_could_be_token(const char *text)
{
    size_t len = 0;
    while (text && g_ascii_isgraph(text[len]))
        len++;
    return len >= SCRUB_SECRET_BYTES_MIN && len <= LOGIN_TOKEN_BYTES_MAX && !text[len];
}

json_t *login_token(const json_t *connection, const json_t *broker, const char *which,
                    GError **error)
{
    const char *path = json_get_string(broker, which);
    json_t *token = template_find(json_object_get(connection, "login"), path);
    if (login_could_be_token(json_string_value(token)))
        return token;
    error_set(error,
              "the login file has no token at \"%s\", so it is not a subscription's login; log in "
              "with the agent first",
              path);
    return NULL;
}

char *login_refresh_request(const json_t *connection, const json_t *broker, GError **error)
{
    g_autoptr(json_t) grant = json_pack(
        "{s:s, s:s, s:O}", "client_id", json_get_string(broker, "client_id"), "grant_type",
        "refresh_token", "refresh_token", login_token(connection, broker, "refresh_token", error));
    return grant ? json_print(grant, false) : NULL;
}

/* Returns whether `answer` had a new token of the kind `which`. */
static bool replace_token(json_t *connection, const json_t *broker, const json_t *answer,
                          const char *which)
{
    const char *value = json_get_string(answer, which);
    return login_could_be_token(value) &&
           json_string_set(login_token(connection, broker, which, NULL), value) == 0;
}

bool login_take_refresh(json_t *connection, const json_t *broker, const json_t *answer,
                        GError **error)
{
    json_int_t status = json_get_integer(answer, "status");
    if (status == 400 || status == 401) {
        error_set_as(ERROR_DENIED, error,
                     "the provider refused the refresh token; log in again with the agent, and "
                     "then run `postern connection add %s --replace`",
                     json_get_string(connection, "name"));
        return false;
    }
    if (status != 200)
        return status ? fail(error,
                             "the model provider answered HTTP %lld when asked to renew the login; "
                             "try again later",
                             status)
                      : fail(error, "%s", json_get_string(answer, "problem") ?: "no answer");

    /* RFC 6749 section 6: with no new refresh token, the old one stays good. */
    replace_token(connection, broker, answer, "refresh_token");
    json_int_t seconds = json_get_integer(answer, "expires_in");
    json_int_t expires = g_get_real_time() / G_USEC_PER_SEC + MIN(seconds, G_MAXINT32);
    json_object_set_new(connection, "expires", json_integer(seconds > 0 ? expires : 0));
    return replace_token(connection, broker, answer, "access_token") ||
           fail(error, "the model provider sent no access token when asked to renew the login; log "
                       "in again with the agent, and replace the connection");
}

gint64 login_expiry(const json_t *connection, const char *access_token)
{
    return jwt_expiry(access_token) ?: json_get_integer(connection, "expires");
}

bool login_has_expired(gint64 expiry, gint64 margin_seconds)
{
    return expiry != 0 && g_get_real_time() / G_USEC_PER_SEC + margin_seconds >= expiry;
}

bool login_is_exposed(const json_t *connection)
{
    return g_strcmp0(json_get_string(connection, "mode"), "brokered") != 0;
}

/* Moves each token that the preset's `login` lists from `rest`, a copy of the login file, to
 * `secrets`. */
static bool take_secrets(const json_t *login, json_t *rest, GPtrArray *secrets, GError **error)
{
    g_auto(GStrv) paths = json_to_strv(json_object_get(login, "secrets"));
    guint before = secrets->len;
    for (char **path = paths; *path; path++) {
        json_t *found = template_find(rest, *path);
        if (json_string_length(found) == 0)
            continue;
        if (!login_could_be_token(json_string_value(found)))
            return fail(error, "the login file's token at \"%s\" is not one word of %d to %d bytes",
                        *path, SCRUB_SECRET_BYTES_MIN, LOGIN_TOKEN_BYTES_MAX);
        g_ptr_array_add(secrets, secret_new(*path, span_of(json_string_value(found))));
        json_string_set(found, "");
    }
    return secrets->len > before || fail(error,
                                         "the login file has no token at \"%s\", so it is not a "
                                         "subscription's login; log in with the agent first",
                                         *paths);
}

const json_t *login_spec(const char *agent, const json_t *spec, GError **error)
{
    const json_t *login = json_object_get(spec, "login");
    if (!login)
        error_set(error, "Postern knows of no subscription login for %s; use an API key", agent);
    return login;
}

json_t *login_import(const Preset *preset, const char *name, json_t *file, GError **error)
{
    const json_t *login = login_spec(preset->name, preset->spec, error);
    const json_t *broker = json_object_get(login, "broker");
    g_autoptr(json_t) connection =
        json_pack("{s:i, s:o, s:s, s:s, s:O}", "format", LOGIN_FORMAT, "name", json_text(name),
                  "agent", preset->name, "mode", broker ? "brokered" : "exposed", "login", file);
    g_autoptr(json_t) rest = json_deep_copy(file);
    g_autoptr(GPtrArray) secrets = secret_list_new();
    if (!login || !take_secrets(login, rest, secrets, error) ||
        (broker && (!login_token(connection, broker, "access_token", error) ||
                    !login_token(connection, broker, "refresh_token", error))))
        return NULL;
    return g_steal_pointer(&connection);
}

static bool expose(Policy *policy, const json_t *login, GError **error)
{
    if (config_is_public(policy->config))
        return fail(error, "this login is exposed (its real tokens go into the sandbox), which "
                           "--tier public never allows; use an API key");
    json_object_set_new(policy->agent->files, json_get_string(login, "file"),
                        json_deep_copy(json_object_get(policy->agent->connection, "login")));
    return true;
}

static bool broker_login(Policy *policy, const json_t *connection, const json_t *login, char **key,
                         GError **error)
{
    const json_t *broker = json_object_get(login, "broker");
    if (!broker)
        return fail(error,
                    "the agent's preset no longer has the login.broker setting that this "
                    "connection was added with; restore that setting, or add the connection again");
    const char *token = json_string_value(login_token(connection, broker, "access_token", error));
    if (!token)
        return false;
    g_autofree char *credential =
        g_strconcat("connection ", json_get_string(connection, "name"), NULL);
    *key = jwt_make_placeholder(token, json_object_get(broker, "claims"));
    g_ptr_array_add(policy->brokered, secret_new(credential, span_of(token)));
    policy->agent->login = json_pack("{s:s, s:I}", "credential", credential, "expires",
                                     (json_int_t)login_expiry(connection, token));
    const char *name;
    json_t *provider;
    json_object_foreach (json_object_get(login, "providers"), name, provider)
        if (!egress_bind(policy->egress, credential, *key, json_get_string(provider, "host"),
                         error))
            return false;
    return true;
}

bool login_grant(Policy *policy, char **key, GError **error)
{
    AgentGrant *agent = policy->agent;
    const json_t *connection = policy->agent->connection;
    const char *name = json_get_string(connection, "name");
    if (g_strcmp0(json_get_string(connection, "agent"), agent->name) != 0)
        return fail(error, "the connection %s is for %s, not for %s", name,
                    json_get_string(connection, "agent"), agent->name);
    const json_t *login = login_spec(agent->name, agent->spec, error);
    json_t *rest = json_deep_copy(json_object_get(connection, "login"));
    json_object_set_new(agent->values, "login", rest);
    if (!login || !take_secrets(login, rest, policy->secrets, error) ||
        (login_is_exposed(connection) ? !expose(policy, login, error)
                                      : !broker_login(policy, connection, login, key, error)))
        return fail_prefix(error, "connection %s: ", name);
    return true;
}
