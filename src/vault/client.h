/* The secret store. Listing it reads a file; all else is done by postern-vault, which alone has the
 * key.
 *
 * An entry is named by its "class", "scope" and "name". Its "meta" says where the value may go. */
#pragma once

#include "policy/config/config.h"
#include "policy/store_entry.h"

typedef struct {
    const char *state;
    const Config *config;
} Vault;

/* The entries, in the order in which they were first set, with "updated" and "key". */
json_t *vault_list(const Vault *vault, GError **error);

/* Adds each of `entries`, which has its "value", or replaces it. All of them or none. */
bool vault_set(const Vault *vault, json_t *entries, GError **error);

/* One that is not there is an error with the code ERROR_NOT_FOUND, here and below. */
bool vault_remove(const Vault *vault, json_t *entry, GError **error);

/* Decrypts `entries`, and returns them with their "value", and with their "meta" as it was sealed.
 */
json_t *vault_open(const Vault *vault, json_t *entries, GError **error);

/* Puts every value under a new key, of the kind that the config now names. Returns {"count",
 * "key"}. */
json_t *vault_rotate(const Vault *vault, GError **error);

/* Seals a list of Secret in the directory of the run `id`, under the store's key. */
bool vault_seal_run(const Vault *vault, const char *id, const GPtrArray *secrets, GError **error);

/* That list. The file says where its key is, so any later command can open it without the config
 * that the run had. */
GPtrArray *vault_open_run(const char *state, const char *id, GError **error);

/* Where local keys are. */
char *vault_key_dir(const Config *config);
