/* Runs one of Postern's helper programs for a single request. The helper reads a JSON request on
 * stdin, writes a JSON answer on stdout, and exits. Helpers exist to parse untrusted data in a
 * process that has few rights, so their answers are bounded and untrusted too. This module has both
 * the caller's side and the helper's. */
#pragma once

#include "base/json.h"

#include <stdint.h>

enum {
    HELPER_MESSAGE_MAX = 8 << 20,
    HELPER_FD_FIRST = 3,
};

typedef struct {
    const char *program; /* such as "postern-gate" */
    const char *title;   /* what messages call it, such as "the gate" */
    const json_t *request;
    const char *const *env; /* its whole environment; NULL for only PATH */
    const int *fds;         /* become its descriptors from HELPER_FD_FIRST on */
    size_t fd_count;
    int64_t timeout_ms;
    int stop_fd; /* once this is readable, the helper is killed; 0 for none */
} HelperCall;

/* Runs the helper, and returns its answer. The helper and its process group are dead on return. */
json_t *helper_ask(const HelperCall *call, GError **error);

/* Runs the helper as helper_ask() does, and also turns an answer that helper_failure() made into a
 * GError, with the same message and code. */
json_t *helper_call(const HelperCall *call, GError **error);

/* In the helper: reads the request from stdin. */
json_t *helper_read_request(GError **error);

/* In the helper: makes the answer {"error", "code"} that reports `cause`. */
json_t *helper_failure(const GError *cause);

/* In the helper: writes `answer` to stdout, and returns the status with which to exit. */
int helper_answer(const json_t *answer);

/* Convert a path to a JSON string and back. A path need not be UTF-8 and JSON must be, so it is
 * escaped; it is also made absolute. NULL gives NULL, both ways. */
json_t *helper_encode_path(const char *path);
char *helper_decode_path(const json_t *path);
