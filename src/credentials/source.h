/* Where a run's credentials come from.
 *
 * On a person's machine, that is their secret store, their logins and their GitHub access
 * (local_source.h). A worker has no secret store or App key: the server sends each job only the
 * secrets that it needs (server_source.h). The code that prepares a run is given a source, and need
 * not know which kind it has. */
#pragma once

#include "edge/client.h"
#include "vault/client.h"

/* A subscription's login whose access token the edge can no longer use. */
typedef struct {
    const char *name;     /* of the connection */
    const char *agent;    /* the preset that the run uses the connection with */
    const json_t *broker; /* that preset's rules for refreshing a login */
    const Secret *held;   /* the access token that the edge has */
    Edge *edge;
    const Meanwhile *meanwhile; /* to be called while waiting */
} StaleLogin;

typedef struct CredentialSource CredentialSource;

/* Each function is given the source itself, and in `vault` the state directory and the config. */
struct CredentialSource {
    /* The secret store's entries that the run may choose from. They may lack their values. */
    json_t *(*list_entries)(const CredentialSource *source, const Vault *vault, GError **error);
    /* Returns `entries`, a borrowed selection from list_entries(), with their values. */
    json_t *(*open_entries)(const CredentialSource *source, const Vault *vault, json_t *entries,
                            GError **error);
    /* Returns the subscription login called `name`; see connection.h. */
    json_t *(*load_connection)(const CredentialSource *source, const Vault *vault, const char *name,
                               GError **error);
    /* Gets a fresh access token, and returns the "token" message of edge/protocol.h. */
    json_t *(*renew_login)(const CredentialSource *source, const Vault *vault,
                           const StaleLogin *login, GError **error);
    /* The settings by which postern-forge gets tokens; see forge/client.h. */
    json_t *(*forge_settings)(const CredentialSource *source, const Config *config);
    /* Keeps the secret values that run `id` could read, for a check of its work after a crash. */
    bool (*keep_run_secrets)(const Vault *vault, const char *id, const GPtrArray *secrets,
                             GError **error);

    /* Whether this process's environment and home belong to the person whose run it is. If so, the
     * agent's own settings files there are read, and the entries must still be filtered by scope
     * (stored_secrets.h). If not, the server has filtered them. */
    bool is_personal;
    /* A directory around the state directory that no run may see either; or NULL. */
    const char *private_dir;
};
