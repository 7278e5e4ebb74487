/* A refresh token works once. So to renew a login, the store is locked from before it is read until
 * the new token is on disk, and a run that finds a newer token there takes that and refreshes
 * nothing. All of it happens in one call, while the supervisor has its signals blocked, so neither
 * Ctrl-C nor the end of the command can come between the refresh and the write. Only the wait for
 * the lock can be cut short. */
#include "credentials/local_source.h"

#include "base/fd.h"
#include "credentials/connection.h"
#include "credentials/run_secrets.h"
#include "forge/client.h"
#include "policy/agents/login.h"

static json_t *list_entries(const CredentialSource *source G_GNUC_UNUSED, const Vault *vault,
                            GError **error)
{
    return vault_list(vault, error);
}

static json_t *open_entries(const CredentialSource *source G_GNUC_UNUSED, const Vault *vault,
                            json_t *entries, GError **error)
{
    return vault_open(vault, entries, error);
}

static json_t *load_connection(const CredentialSource *source G_GNUC_UNUSED, const Vault *vault,
                               const char *name, GError **error)
{
    return connection_load(vault, name, error);
}

static const char *access_token(const StaleLogin *login, const json_t *connection, GError **error)
{
    return json_string_value(login_token(connection, login->broker, "access_token", error));
}

static bool refresh(const Vault *vault, const StaleLogin *login, json_t *connection, GError **error)
{
    const json_t *broker = login->broker;
    g_autofree char *body = login_refresh_request(connection, broker, error);
    /* Saving first shows that the store can be written, before the refresh token is spent. */
    if (!body || !connection_save(vault, connection, error))
        return false;
    g_autoptr(json_t) answer = edge_refresh(login->edge, json_get_string(broker, "token_host"),
                                            json_get_string(broker, "token_path"),
                                            "application/json", body, login->meanwhile, error);
    if (!answer)
        return false;
    bool renewed = login_take_refresh(connection, broker, answer, error);
    return json_get_integer(answer, "status") == 200 &&
           connection_save(vault, connection, renewed ? error : NULL) && renewed;
}

static json_t *renew_login(const CredentialSource *source G_GNUC_UNUSED, const Vault *vault,
                           const StaleLogin *login, GError **error)
{
    AUTO_CLOSE int lock = connection_lock(vault->state, login->meanwhile, error);
    g_autoptr(json_t) connection = lock >= 0 ? connection_load(vault, login->name, error) : NULL;
    if (!connection)
        return NULL;
    /* After `connection add --replace`, the tokens could be meant for other hosts than this run's.
     */
    if (!g_str_equal(json_get_string(connection, "agent"), login->agent)) {
        error_set(error, "the connection was replaced during the run, and is now for %s",
                  json_get_string(connection, "agent"));
        return NULL;
    }
    const char *stored = access_token(login, connection, error);
    if (!stored)
        return NULL;
    if ((span_is(secret_reveal(login->held), stored) ||
         login_has_expired(login_expiry(connection, stored), LOGIN_MARGIN_SECONDS)) &&
        !refresh(vault, login, connection, error))
        return NULL;
    const char *value = access_token(login, connection, NULL);
    return json_pack("{s:s, s:s, s:I}", "type", "token", "value", value, "expires",
                     (json_int_t)login_expiry(connection, value));
}

static json_t *own_forge_settings(const CredentialSource *source G_GNUC_UNUSED,
                                  const Config *config)
{
    return forge_settings(config, NULL);
}

const CredentialSource local_credentials = {
    list_entries,       open_entries,     load_connection,    renew_login,
    own_forge_settings, run_secrets_keep, .is_personal = true};
