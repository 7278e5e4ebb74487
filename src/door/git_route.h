/* Recognises the requests of git's smart HTTP protocol (gitprotocol-http(5)), which are the same
 * on every git host. route.c calls it for requests from the sandbox, which are untrusted. No I/O.
 */
#pragma once

#include "door/operation.h"
#include "policy/forge/remote.h"

/* DOOR_FETCH, DOOR_REFS or DOOR_PUSH if `target` is such a request for the repository `remote`.
 * Otherwise DOOR_REFUSED. */
DoorOperation git_route_find(const DoorTarget *target, const Remote *remote);

/* Whether `target` looks like either request of a push, to any repository. */
bool git_route_is_push(const DoorTarget *target);

/* Whether `target` looks like the POST of a fetch, from any repository. */
bool git_route_is_upload_pack(const DoorTarget *target);
