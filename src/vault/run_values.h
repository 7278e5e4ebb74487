/* The secret values that one run could read, sealed in runs/ID/secrets.json under the store's key.
 * The file is an entry like the store's, of the class "run" with the run's id as its scope. Its
 * "access" is what the caller needs to ask for it again; see client.h. */
#pragma once

#include "vault/keys.h"

/* Seals the bytes of `fd`. */
bool run_values_seal(const Keys *keys, const char *key_name, const char *state, const char *id,
                     json_t *access, int fd, GError **error);

/* Writes the bytes to `fd`. */
bool run_values_open(const Keys *keys, const char *state, const char *id, int fd, GError **error);

/* Puts every run's values under `key_name`. Values that no longer open are left as they are. */
bool run_values_rotate(const Keys *keys, const char *key_name, const char *state, json_t *access,
                       GError **error);
