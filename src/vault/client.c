#include "vault/client.h"

#include "base/fd.h"
#include "base/helper.h"
#include "base/secret.h"
#include "forge/client.h"
#include "vault/store_file.h"

enum {
    VAULT_TIMEOUT_MS = 30 * 60 * 1000 /* a rotation asks KMS twice for each value */
};

char *vault_key_dir(const Config *config)
{
    return g_strdup(config_text(config, KEY_SECRETS_KEY_DIR))
               ?: g_build_filename(g_get_user_data_dir(), "postern", "keys", NULL);
}

/* Where the keys are: the local directory, and the way to KMS. */
static json_t *describe_access(const Config *config)
{
    g_autofree char *key_dir = vault_key_dir(config);
    json_t *net = forge_settings(config, NULL);
    json_object_del(net, "app_id");
    json_object_del(net, "key_file");
    return json_pack("{s:o, s:o}", "key_dir", helper_encode_path(key_dir), "reach", net);
}

static json_t *request_new(const Vault *vault, const char *operation)
{
    return json_pack("{s:s, s:o, s:s*}", "operation", operation, "access",
                     describe_access(vault->config), "kms_key",
                     config_text(vault->config, KEY_SECRETS_KMS_KEY));
}

/* `fd` is the file of a run's values, or -1. */
static json_t *call(const char *state, json_t *request, int fd, GError **error)
{
    json_object_set_new(request, "state", helper_encode_path(state));
    /* It finds AWS's credentials and the proxy there. */
    g_auto(GStrv) env = g_get_environ();
    return helper_call(&(HelperCall){.program = "postern-vault",
                                     .title = "the secret store",
                                     .request = request,
                                     .env = (const char *const *)env,
                                     .fds = &fd,
                                     .fd_count = fd >= 0,
                                     .timeout_ms = VAULT_TIMEOUT_MS},
                       error);
}

static json_t *ask(const Vault *vault, const char *operation, json_t *entries, GError **error)
{
    g_autoptr(json_t) request = request_new(vault, operation);
    json_object_set(request, "entries", entries);
    return call(vault->state, request, -1, error);
}

json_t *vault_list(const Vault *vault, GError **error)
{
    g_autoptr(json_t) store = store_file_load(vault->state, error);
    json_t *entries = json_incref(json_object_get(store, "entries"));
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_object_del(json_array_get(entries, i), "wrapped");
        json_object_del(json_array_get(entries, i), "sealed");
    }
    return entries;
}

bool vault_set(const Vault *vault, json_t *entries, GError **error)
{
    g_autoptr(json_t) answer = ask(vault, "set", entries, error);
    return answer != NULL;
}

bool vault_remove(const Vault *vault, json_t *entry, GError **error)
{
    g_autoptr(json_t) entries = json_pack("[O]", entry),
                      answer = ask(vault, "remove", entries, error);
    return answer != NULL;
}

json_t *vault_open(const Vault *vault, json_t *entries, GError **error)
{
    if (json_array_size(entries) == 0)
        return json_array();
    g_autoptr(json_t) answer = ask(vault, "open", entries, error);
    return json_incref(json_object_get(answer, "entries"));
}

json_t *vault_rotate(const Vault *vault, GError **error)
{
    return ask(vault, "rotate", NULL, error);
}

bool vault_seal_run(const Vault *vault, const char *id, const GPtrArray *secrets, GError **error)
{
    AUTO_CLOSE int fd = secret_list_to_fd(secrets, error);
    g_autoptr(json_t) request = request_new(vault, "set");
    json_object_set_new(request, "run", json_string(id));
    g_autoptr(json_t) answer = fd < 0 ? NULL : call(vault->state, request, fd, error);
    return answer != NULL;
}

GPtrArray *vault_open_run(const char *state, const char *id, GError **error)
{
    g_autoptr(json_t) sealed = store_file_load_run(state, id, error);
    AUTO_CLOSE int fd = sealed ? fd_from_bytes(span_of(""), error) : -1;
    if (fd < 0)
        return NULL;
    g_autoptr(json_t) request = json_pack("{s:s, s:s, s:O}", "operation", "open", "run", id,
                                          "access", json_object_get(sealed, "access"));
    g_autoptr(json_t) answer = call(state, request, fd, error);
    return answer ? secret_list_from_fd(fd, error) : NULL;
}
