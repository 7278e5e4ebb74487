/* Encrypts the secrets that the server keeps in its database, and makes and compares tokens.
 *
 * An entry is one stored secret, as a JSON object. Entries are encrypted ("sealed") as in a
 * user's local secret store (vault/keys.h), under a master key in a local file or in a key
 * management service (KMS). Each is also bound to its team workspace, so it cannot be moved to
 * another. The server's own key is stored as one such entry, and is kept decrypted in memory. */
#pragma once

#include "server/server.h"

/* Loads the server's own key into `server`, after creating it if the database has none. */
bool keyring_open(Server *server, Db *db, GError **error);

/* Encrypts `entry`, which must have a "workspace": replaces its "value" with "key", "wrapped"
 * and "sealed". May call KMS, so do not call it inside a transaction. */
bool keyring_seal_entry(Server *server, Db *db, json_t *entry, GError **error);

/* Decrypts each entry of the array `entries`, and adds its "value". May call KMS, so do not call
 * it inside a transaction. */
bool keyring_open_entries(Server *server, json_t *entries, GError **error);

/* Encrypts every entry again under a new master key, local or KMS as the config says, and
 * commits. Returns {"count", "key"}: the number of entries and the key's name. */
json_t *keyring_rotate(Server *server, Db *db, GError **error);

/* These three functions encrypt, decrypt and authenticate short texts with the server's own key,
 * and return new strings. `purpose` is a label that must match, so that a value made for one use
 * is not accepted for another. keyring_unseal() returns NULL if `sealed` is NULL or is not
 * valid. */
char *keyring_seal(const Server *server, const char *purpose, const char *text);
char *keyring_unseal(const Server *server, const char *purpose, const char *sealed);
char *keyring_mac(const Server *server, const char *purpose, Span text);

/* Returns a new random token that begins with `prefix`. */
char *keyring_new_token(const char *prefix);

/* Returns the hash of a token, which is all that the database stores of it. */
char *keyring_hash(const char *token);

/* Compares two secrets in constant time. False if either is NULL. */
bool keyring_equal(const char *a, const char *b);
