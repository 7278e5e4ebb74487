#include "credentials/run_secrets.h"

#include "base/file.h"
#include "base/secret.h"
#include "policy/agents/subscription.h"
#include "state/state.h"
#include "vault/client.h"

static bool is_never_stored(const Secret *secret)
{
    return g_str_equal(secret_name(secret), SUBSCRIPTION_VARIABLE);
}

static char *digest_of(const char *value)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, value, -1);
}

bool run_secrets_keep(const Vault *vault, const char *id, const GPtrArray *secrets, GError **error)
{
    g_autofree char *dir = state_run_path(vault->state, id, NULL);
    g_autoptr(GPtrArray) kept = secret_list_new();
    for (guint i = 0; i < secrets->len; i++) {
        const Secret *secret = secrets->pdata[i];
        g_autofree char *digest =
            is_never_stored(secret) ? digest_of(secret_reveal(secret).data) : NULL;
        g_ptr_array_add(kept, secret_new(secret_name(secret),
                                         digest ? span_of(digest) : secret_reveal(secret)));
    }
    return file_make_dirs(dir, error) && vault_seal_run(vault, id, kept, error);
}

/* Replaces the digest of a subscription's token with the token in the environment. */
static bool restore_token(GPtrArray *secrets, GError **error)
{
    g_autofree char *token = g_strstrip(g_strdup(g_getenv(SUBSCRIPTION_VARIABLE) ?: ""));
    g_autofree char *digest = digest_of(token);
    for (guint i = 0; i < secrets->len; i++) {
        if (!is_never_stored(secrets->pdata[i]))
            continue;
        if (!span_is(secret_reveal(secrets->pdata[i]), digest))
            return fail(error, "$" SUBSCRIPTION_VARIABLE
                               " is never stored; set it to the token that the run had");
        secret_free(secrets->pdata[i]);
        secrets->pdata[i] = secret_new(SUBSCRIPTION_VARIABLE, span_of(token));
    }
    return true;
}

bool run_secrets_load(const char *state, const Record *record, GPtrArray **secrets, GError **error)
{
    *secrets = NULL;
    const char *id = record->id;
    if (record->exposed_secrets == 0)
        return true;
    g_autoptr(GPtrArray) opened = vault_open_run(state, id, error);
    if (!opened || !restore_token(opened, error))
        return fail_prefix(error, "the secrets that run %s could read are not available: ", id);
    for (guint i = opened->len; i-- > 0;)
        if (g_str_has_prefix(secret_name(opened->pdata[i]), RUN_SECRETS_OPTION))
            g_ptr_array_remove_index(opened, i);
    *secrets = g_steal_pointer(&opened);
    return true;
}

static bool has_value(const GPtrArray *secrets, Span value)
{
    for (guint i = 0; i < secrets->len; i++)
        if (g_str_equal(secret_reveal(secrets->pdata[i]).data, value.data))
            return true;
    return false;
}

bool run_secrets_add_earlier(const char *state, const Record *earlier, GPtrArray *secrets,
                             GError **error)
{
    g_autoptr(GPtrArray) before =
        earlier && earlier->exposed_secrets > 0 ? vault_open_run(state, earlier->id, NULL) : NULL;
    for (guint i = 0; before && i < before->len; i++) {
        const char *name = secret_name(before->pdata[i]);
        Span value = secret_reveal(before->pdata[i]);
        if (!g_strv_contains((const char *const *)earlier->exposed_variables, name) ||
            has_value(secrets, value) || is_never_stored(before->pdata[i]))
            continue;
        if (secrets->len == SECRET_COUNT_MAX)
            return fail(error, "run %s has had more than %d secret values; start a new run",
                        earlier->id, SECRET_COUNT_MAX);
        g_ptr_array_add(secrets, secret_new(name, value));
    }
    return true;
}
