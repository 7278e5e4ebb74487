/* Reads and writes the file of the local secret store, secrets/store.json in the state directory
 * `state`. The file is {"format", "entries", "retired"}, as docs/secrets.md describes. Its values
 * are encrypted and this module has no key, so the command line can use it to list entries. Only
 * postern-vault writes the file. */
#pragma once

#include "base/json.h"

enum {
    STORE_BYTES_MAX = 64 << 20,
    STORE_FORMAT = 1,
    STORE_ENTRIES_MAX = 2000,
};

/* Returns the store, or an empty one if there is no file. It checks that every entry has its
 * "class", "scope", "name" and "meta", and an encrypted value. */
json_t *store_file_load(const char *state, GError **error);

/* Replaces the file atomically and durably. */
bool store_file_save(const char *state, const json_t *store, GError **error);

/* Returns the index of the entry with the class, scope and name of `wanted`, or -1. */
gssize store_file_find(const json_t *store, const json_t *wanted);

/* Returns the path of the file with the encrypted secrets of the run `id`; see run_values.h. */
char *store_file_run_path(const char *state, const char *id);

/* Reads that run's file, without decrypting it. */
json_t *store_file_load_run(const char *state, const char *id, GError **error);
