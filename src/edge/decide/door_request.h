/* What becomes of the head of a request that the door carries out. No I/O. */
#pragma once

#include "edge/decide/refusal.h"

/* Removes a run's bearer, whichever run's it is, and returns its hash; or NULL. */
char *door_request_take_bearer(HttpHead *request);

/* Leaves only the fields that git and gh need. False, with the decision's refusal set, if the
 * request is not in their manner. */
bool door_request_prepare(HttpHead *request, DoorOperation operation, Refusal *refusal);
