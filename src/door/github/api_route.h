/* Recognises the requests to GitHub's API that the door serves: GraphQL, and the REST reads that
 * are listed in data/github-reads.json. door/route.c calls it for requests from the sandbox, which
 * are untrusted. It covers github.com and GitHub Enterprise Server. No I/O. */
#pragma once

#include "door/operation.h"
#include "policy/forge/remote.h"

/* DOOR_GRAPHQL or DOOR_REST if `target` is an API request that may be made for the repository
 * `remote`, and otherwise DOOR_REFUSED. Sets *is_own to true if the path lies within that
 * repository, even if the request is refused; never sets it to false. */
DoorOperation api_route_find(const DoorTarget *target, const Remote *remote, bool *is_own);

/* For a `target` on a GitHub host: whether it is for any part of the API. */
bool api_route_is_api(const DoorTarget *target);

/* For a `target` on a GitHub host: whether it is for the GraphQL endpoint. */
bool api_route_is_graphql(const DoorTarget *target);

/* For a `target` on a GitHub host: whether a POST to it could reach the API or the upload service,
 * where it might write, whatever its path ends with. */
bool api_route_may_write(const DoorTarget *target);
