/* The one HTTP request that the edge makes for itself: an OAuth refresh (RFC 6749 section 6) that
 * renews a coding agent's login. The supervisor supplies the request, and has no TLS library to
 * send it with. The connection is made and verified like any other, but to a host that the sandbox
 * cannot reach. Only the status, the new tokens and their lifetime are passed back. */
#pragma once

#include "edge/proxy.h"

/* Starts the request that the supervisor's "refresh" `message` describes. The result is sent later,
 * as a "refreshed" message; see edge/protocol.h. False if `message` is malformed. */
bool token_request_start(Proxy *proxy, json_t *message, GError **error);
