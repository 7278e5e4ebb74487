/* secrets/store.json in the state directory: {"format", "entries", "retired"}. It holds no
 * plaintext, and is replaced in one step. docs/secrets.md has the format. */
#pragma once

#include "base/json.h"

enum {
    STORE_BYTES_MAX = 64 << 20,
    STORE_FORMAT = 1,
    STORE_ENTRIES_MAX = 2000,
};

/* An empty store if there is no file. Every entry has its "class", "scope", "name" and "meta". */
json_t *store_file_load(const char *state, GError **error);
bool store_file_save(const char *state, const json_t *store, GError **error);

/* The index of the entry with the class, scope and name of `wanted`, or -1. */
gssize store_file_find(const json_t *store, const json_t *wanted);

/* The file of one run's values; see run_values.h. */
char *store_file_run_path(const char *state, const char *id);
json_t *store_file_load_run(const char *state, const char *id, GError **error);
