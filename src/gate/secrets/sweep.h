/* Searches files and trees for secrets, on every core. Their names and contents are untrusted. */
#pragma once

#include "base/json.h"

enum {
    SWEEP_FINDINGS_MAX = 10000,
    SWEEP_DEPTH_MAX = 1024,
};

/* The report of docs/scanner.md; NULL if the scanner cannot start. "-" is stdin. `secrets` is as in
 * scanner_new(). */
json_t *sweep_paths(char *const *paths, const GPtrArray *secrets, GError **error);
