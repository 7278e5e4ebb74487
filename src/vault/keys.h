/* Encrypts and decrypts the values in a secret store, and manages its master keys. postern-vault
 * and the server call it. It handles keys and plaintext, so the supervisor does not link it.
 *
 * Each value is encrypted under a random key of its own, and that key is encrypted ("wrapped")
 * under a master key. A master key's name is either "local:ID", for a file in the key directory, or
 * the ARN of a key in AWS KMS. */
#pragma once

#include "net/settings.h"

/* Where master keys are found. */
typedef struct {
    const char *dir;        /* the directory of local keys */
    const NetSettings *net; /* how to reach KMS */
} Keys;

/* Creates a local master key, and returns its name once the key is safely on disk. */
char *keys_make_local(const Keys *keys, GError **error);

/* Whether `name` has the form of a local key's name. */
bool keys_is_local(const char *name);

/* Whether `name` is a local key whose file exists. */
bool keys_has_local(const Keys *keys, const char *name);

/* Deletes a local key. It succeeds if the key is missing, or is not a local one. */
bool keys_remove_local(const Keys *keys, const char *name, GError **error);

/* Encrypts `value` for `entry` under the master key `key_name`. It sets the entry's "key" (that
 * name), "wrapped" (the value's own key, encrypted) and "sealed" (the encrypted value). Decryption
 * fails if the entry's "class", "scope", "name" or "meta" is changed afterwards. */
bool keys_seal(const Keys *keys, const char *key_name, json_t *entry, Span value, GError **error);

/* Decrypts the value that keys_seal() put in `entry`. The result is wiped when it is freed. */
GBytes *keys_open(const Keys *keys, const json_t *entry, GError **error);
