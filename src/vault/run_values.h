/* Keeps an encrypted copy of the secret values that one run could read, so that the gate can search
 * the run's change set for them later. Only postern-vault calls this module.
 *
 * The copy is runs/ID/secrets.json in the state directory `state`, encrypted under the store's
 * master key. It has the form of a store entry, with the class "run" and the run's `id` as its
 * scope. Its "access" member says where the master key is, so that a later command can open the
 * file without the run's config (see client.h). */
#pragma once

#include "vault/keys.h"

/* Encrypts the whole content of `fd` under the master key `key_name`, and saves it with
 * `access`. */
bool run_values_seal(const Keys *keys, const char *key_name, const char *state, const char *id,
                     json_t *access, int fd, GError **error);

/* Decrypts the run's values, and writes them to `fd`. */
bool run_values_open(const Keys *keys, const char *state, const char *id, int fd, GError **error);

/* Encrypts every run's values again under `key_name`. A file that can no longer be decrypted is
 * left as it is. */
bool run_values_rotate(const Keys *keys, const char *key_name, const char *state, json_t *access,
                       GError **error);
