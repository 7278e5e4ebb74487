/* The server's secrets at rest. Entries are sealed as in a person's store (vault/keys.h), and are
 * bound to their workspace as well. The server's own key is one such entry, and is kept in memory.
 */
#pragma once

#include "server/server.h"

/* Loads the server's key, or makes the first. */
bool keyring_open(Server *server, Db *db, GError **error);

/* Adds "key", "wrapped" and "sealed" to an entry that has a "workspace", and takes its "value". KMS
 * may be asked, so neither of these is for within a transaction. */
bool keyring_seal_entry(Server *server, Db *db, json_t *entry, GError **error);

/* Adds the "value" to each. */
bool keyring_open_entries(Server *server, json_t *entries, GError **error);

/* Puts every entry under a new key, of the kind that the config names. Returns {"count", "key"}. */
json_t *keyring_rotate(Server *server, Db *db, GError **error);

/* These three use the server's key. `purpose` keeps one use from passing for another. */
char *keyring_seal(const Server *server, const char *purpose, const char *text);
char *keyring_unseal(const Server *server, const char *purpose, const char *sealed); /* or NULL */
char *keyring_mac(const Server *server, const char *purpose, Span text);

/* A random token, and what is stored of it. */
char *keyring_new_token(const char *prefix);
char *keyring_hash(const char *token);

/* In constant time. */
bool keyring_equal(const char *a, const char *b);
