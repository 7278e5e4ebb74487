#include "credentials/server_source.h"

#include "base/channel.h"
#include "base/helper.h"
#include "forge/client.h"

static const Order *order_of(const CredentialSource *source)
{
    return ((const ServerCredentials *)source)->order;
}

static json_t *list_entries(const CredentialSource *source, const Vault *vault G_GNUC_UNUSED,
                            GError **error G_GNUC_UNUSED)
{
    return json_incref(order_of(source)->entries) ?: json_array();
}

/* The entries of an order have their values already. */
static json_t *open_entries(const CredentialSource *source G_GNUC_UNUSED,
                            const Vault *vault G_GNUC_UNUSED, json_t *entries,
                            GError **error G_GNUC_UNUSED)
{
    return json_incref(entries);
}

static json_t *load_connection(const CredentialSource *source, const Vault *vault G_GNUC_UNUSED,
                               const char *name G_GNUC_UNUSED, GError **error)
{
    if (!order_of(source)->connection)
        error_set(error,
                  "a worker has no connections of its own; take `connection` out of its config");
    return json_incref(order_of(source)->connection);
}

/* The refresh token stays on the server. */
static json_t *renew_login(const CredentialSource *source, const Vault *vault G_GNUC_UNUSED,
                           const StaleLogin *login, GError **error)
{
    return channel_ask(
        order_of(source)->dir, FORGE_ISSUER_SOCKET,
        json_pack("{s:s, s:s}", "type", "login", "held", secret_reveal(login->held).data),
        login->meanwhile, error);
}

static json_t *issuer_settings(const CredentialSource *source, const Config *config)
{
    json_t *settings = forge_settings(config, NULL);
    json_object_del(settings, "app_id");
    json_object_del(settings, "key_file");
    json_object_set_new(settings, "issuer", helper_encode_path(order_of(source)->dir));
    return settings;
}

/* A worker has no key to encrypt the secrets with. Nor does it recover a run that was cut off,
 * since the server repeats such a run. */
static bool keep_nothing(const Vault *vault G_GNUC_UNUSED, const char *id G_GNUC_UNUSED,
                         const GPtrArray *secrets G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return true;
}

ServerCredentials server_credentials(const Order *order)
{
    return (ServerCredentials){{list_entries, open_entries, load_connection, renew_login,
                                issuer_settings, keep_nothing, .private_dir = order->home},
                               order};
}
