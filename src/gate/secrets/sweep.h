/* The work of postern-scan: walks files and directory trees, and runs the secret scanner on each
 * file, on every CPU. Names and contents are untrusted. It skips .git, and follows a symlink only
 * if the user named it. */
#pragma once

#include "base/json.h"

enum {
    SWEEP_FINDINGS_MAX = 10000,
    SWEEP_DEPTH_MAX = 1024,
};

/* Scans `paths`, in which "-" is stdin, and returns the JSON report that docs/scanner.md describes.
 * `secrets` has known values to look for too, as an array of Secret, or is NULL. Returns NULL only
 * if the scanner cannot start. */
json_t *sweep_paths(char *const *paths, const GPtrArray *secrets, GError **error);
