/* The one request that the edge makes for itself: an OAuth refresh (RFC 6749 section 6). It is
 * dialled and verified like any other, to a host that the sandbox cannot reach. */
#pragma once

#include "edge/proxy.h"

/* Serves the supervisor's "refresh" message, and answers "refreshed" later; see edge/protocol.h. */
bool token_request_start(Proxy *proxy, json_t *message, GError **error);
