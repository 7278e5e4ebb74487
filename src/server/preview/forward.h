/* Forwards a request to a preview (a web application inside a thread) through a preview tunnel,
 * and streams the application's untrusted response back. WebSockets are forwarded too. gateway.c
 * calls this after it has checked the client's pass. */
#pragma once

#include "server/http/call.h"
#include "server/preview/pass.h"

/* The pass (pass.h) with which a client was let in. It is checked again for as long as the
 * response is being sent, so a revoked token ends the response. */
typedef struct {
    const char *preview; /* the preview's id */
    PassKind kind;
    const char *secret; /* the cookie or credential that the client sent */
    const json_t *pass; /* the result of pass_check() */
} PreviewAccess;

/* Sends the request, waits for the head of the response, and sets up `call` to stream the rest.
 * The handler returns this function's result. */
json_t *forward_request(Call *call, const PreviewAccess *access, GError **error);
