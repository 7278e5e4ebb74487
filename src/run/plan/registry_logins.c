#include "run/plan/registry_logins.h"

#include "base/fd.h"
#include "base/file.h"
#include "personal/npmrc.h"
#include "policy/config/profile.h"

#include <fcntl.h>
#include <sys/random.h>

#define SALT_FILE "layer-salt"

enum {
    SALT_BYTES = 32
};

/* With no sandbox, npm reads the user's own file. */
static bool gets_npmrc(const Policy *policy)
{
    Isolation isolation;
    return config_number(policy->config, KEY_PERSONAL) &&
           isolation_settle(policy->config, &isolation, NULL) &&
           !isolation_is_unconfined(isolation.kind);
}

static void note_left_out(const PrivateRegistries *registries, Policy *policy)
{
    for (guint i = 0; i < registries->left->len; i++)
        policy_note(policy->left, "%s", (char *)registries->left->pdata[i]);
}

bool registry_logins_grant(Policy *policy, const Launch *launch, GError **error)
{
    if (launch->mode == MODE_SETUP)
        return private_registries_grant(launch->internal.private_registries, policy, error);
    if (!gets_npmrc(policy))
        return true;
    g_autoptr(PrivateRegistries) registries = private_registries_new();
    npmrc_find_registries(registries, policy);
    if (registries->npmrc->len > 0)
        policy_note(policy->brought, "the registries of ~/.npmrc");
    for (guint i = 0; i < registries->list->len; i++) {
        const PrivateRegistry *registry = registries->list->pdata[i];
        if (registry->login)
            policy_note(policy->brought, "your npm login for %s (read-only)", registry->target);
    }
    note_left_out(registries, policy);
    return private_registries_grant(registries, policy, error);
}

PrivateRegistries *registry_logins_for_setup(Policy *policy, const CredentialSource *credentials,
                                             GError **error)
{
    g_autoptr(PrivateRegistries) registries = private_registries_new();
    if (credentials->is_personal && !profile_is_public_or_review(policy->config)) {
        if (!private_registries_add_for_setup(registries, policy, environ, error))
            return NULL;
    } else if (config_get(policy->config, KEY_SETUP_CREDENTIALS)) {
        policy_note(registries->left,
                    "setup.credentials (not for a public run, a review or a server's run)");
    }
    if (gets_npmrc(policy))
        npmrc_find_registries(registries, policy);
    note_left_out(registries, policy);
    return g_steal_pointer(&registries);
}

/* A run can read its layer's key in its mount table. The salt, which no run can read, keeps it from
 * trying passwords against that key. If two runs make the salt at once, the only cost is that one
 * layer is built again. */
static GString *load_salt(const char *state, GError **error)
{
    g_autofree char *path = g_build_filename(state, SALT_FILE, NULL);
    g_autoptr(GString) stored = file_read(AT_FDCWD, path, SALT_BYTES, NULL);
    if (stored && stored->len == SALT_BYTES)
        return g_steal_pointer(&stored);
    char salt[SALT_BYTES];
    if (getentropy(salt, sizeof salt) < 0) {
        error_set_errno(error, "cannot get random bytes for %s", path);
        return NULL;
    }
    return file_replace(path, (Span){salt, sizeof salt}, true, error)
               ? g_string_new_len(salt, sizeof salt)
               : NULL;
}

char *registry_logins_key(const char *state, const PrivateRegistries *registries, GError **error)
{
    if (registries->list->len == 0 && registries->npmrc->len == 0)
        return g_strdup("");
    g_autoptr(GString) salt = load_salt(state, error);
    return salt ? private_registries_fingerprint(registries, span_of_string(salt)) : NULL;
}
