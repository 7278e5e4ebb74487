/* Authenticates and authorizes every API request, before its handler runs. The route's x-action
 * in data/openapi.yaml says what the request needs:
 *
 * - "public": nothing.
 * - "member": any valid token or browser session.
 * - "lease": a worker's current lease on the run that the path names.
 * - "history": a running run's token from guard_sign_scope().
 * - Anything else is a permission, such as "run:read", that the token must have
 *   (policy/permissions.h). */
#pragma once

#include "server/http/call.h"

/* Identifies the client from the headers, sets the call's actor, and applies the rate limit.
 * Called before the body is read, so that an unknown client's body is never kept. */
bool guard_authenticate(Call *call, GError **error);

/* Loads the actor again after the body has arrived. A client could otherwise hold back the body
 * until after its token or its permissions were revoked. */
bool guard_confirm(Call *call, GError **error);

/* Looks up the objects that the path names, sets the call's `run` and `found`, and then checks
 * the route's permission. In that order, an object that the actor may not read gives the same
 * 404 as one that does not exist, and 403 is given only for an object that the actor can see. */
bool guard_authorize(Call *call, GError **error);

/* Returns the row of the run `id`, or NULL if there is none or the actor may not read it. */
json_t *guard_find_run(Db *db, const Actor *actor, const char *id);

/* Returns a new bearer token with which `run` can read the other conversations of its project.
 * The token is valid only while the run's current lease lasts. */
char *guard_sign_scope(const Server *server, const json_t *run);
