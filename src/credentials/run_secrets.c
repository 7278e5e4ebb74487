#include "credentials/run_secrets.h"

#include "base/file.h"
#include "base/secret.h"
#include "state/state.h"
#include "vault/client.h"

bool run_secrets_keep(const Vault *vault, const char *id, const GPtrArray *secrets, GError **error)
{
    g_autofree char *dir = state_run_path(vault->state, id, NULL);
    return file_make_dirs(dir, error) && vault_seal_run(vault, id, secrets, error);
}

bool run_secrets_load(const char *state, const Record *record, GPtrArray **secrets, GError **error)
{
    *secrets = NULL;
    const char *id = record->id;
    return record->exposed_secrets == 0 || (*secrets = vault_open_run(state, id, error)) ||
           fail_prefix(error, "the secrets that run %s could read are not available: ", id);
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
    g_autoptr(GPtrArray) before = NULL;
    if (earlier)
        run_secrets_load(state, earlier, &before, NULL);
    for (guint i = 0; before && i < before->len; i++) {
        const char *name = secret_name(before->pdata[i]);
        Span value = secret_reveal(before->pdata[i]);
        if (!g_strv_contains((const char *const *)earlier->exposed_variables, name) ||
            has_value(secrets, value))
            continue;
        if (secrets->len == SECRET_COUNT_MAX)
            return fail(error, "run %s has had more than %d secret values; start a new run",
                        earlier->id, SECRET_COUNT_MAX);
        g_ptr_array_add(secrets, secret_new(name, value));
    }
    return true;
}
