/* Searches files for secrets by starting the confined helper program postern-scan, so that the
 * caller need not link the scanner or read the files itself. */
#pragma once

#include "base/json.h"

enum {
    SCAN_FD_SECRETS = 3 /* the descriptor on which postern-scan gets the values to look for */
};

typedef struct {
    const char *const *paths; /* files and directories; "-" means `in_fd` */
    int in_fd;
    const char *cwd;          /* or NULL */
    const GPtrArray *secrets; /* of Secret: known values to look for too; or NULL */
} ScanRequest;

/* Waits for the scan, and returns its JSON report, which docs/scanner.md describes. */
json_t *scan_ask(const ScanRequest *request, GError **error);
