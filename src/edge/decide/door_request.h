/* Rewrites the head of a request that git or gh, in the sandbox, sends to the door. Such a request
 * shows the run's bearer: a random token that opens this run's door and is worth nothing anywhere
 * else. decision.c calls this. Requests are untrusted. No I/O. */
#pragma once

#include "edge/decide/refusal.h"

/* Removes each Authorization field that has a token in the form of a bearer, and returns the
 * token's hash; or NULL if there is none. It does not check that the bearer is this run's. */
char *door_request_take_bearer(HttpHead *request);

/* Removes all header fields but those that git and gh need for `operation`. False, with `refusal`
 * set, for a request that neither would send: a WebSocket, a body outside a POST, or a credential
 * in the query. */
bool door_request_prepare(HttpHead *request, DoorOperation operation, Refusal *refusal);
