/* The store's keys. Each value has a key of its own, which is wrapped by one of these: "local:ID",
 * a file in the key directory, or the ARN of a key in KMS. */
#pragma once

#include "net/settings.h"

typedef struct {
    const char *dir;
    const NetSettings *net;
} Keys;

/* The name of a new local key, which is on disk on return. */
char *keys_make_local(const Keys *keys, GError **error);
bool keys_is_local(const char *name);
bool keys_has_local(const Keys *keys, const char *name);
bool keys_remove_local(const Keys *keys, const char *name, GError **error);

/* Sets the entry's "key", "wrapped" and "sealed". Both are bound to its class, scope and name, and
 * the value also to its "meta". */
bool keys_seal(const Keys *keys, const char *key_name, json_t *entry, Span value, GError **error);
GBytes *keys_open(const Keys *keys, const json_t *entry, GError **error);
