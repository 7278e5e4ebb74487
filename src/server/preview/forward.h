/* Passes a request that the gateway has admitted to a thread's application, and its answer back. */
#pragma once

#include "server/http/call.h"
#include "server/preview/pass.h"

typedef struct {
    const char *preview;
    PassKind kind;
    const char *secret;
    const json_t
        *pass; /* from pass_check(), which is asked again for as long as the answer flows */
} PreviewAccess;

json_t *forward_request(Call *call, const PreviewAccess *access, GError **error);
