/* Has postern-scan search files for secrets. Links no scanner. */
#pragma once

#include "base/json.h"

enum {
    SCAN_FD_SECRETS = 3 /* where postern-scan finds the list of values to look for */
};

typedef struct {
    const char *const *paths; /* "-" is `in_fd` */
    int in_fd;
    const char *cwd;          /* or NULL */
    const GPtrArray *secrets; /* of Secret; or NULL */
} ScanRequest;

/* The report of docs/scanner.md. */
json_t *scan_ask(const ScanRequest *request, GError **error);
