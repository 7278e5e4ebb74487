/* The door's route table. It tells from the host, method and path what a request from the sandbox
 * wants of a forge (a git host, such as GitHub), and whether this run may do that. A write that
 * matches no route is refused even if a network rule allows the host. edge/decide/decision.c calls
 * it for every request. Requests are untrusted. No I/O. */
#pragma once

#include "door/operation.h"
#include "policy/forge/github/writes.h"

typedef struct {
    DoorOperation operation;
    /* The repository, borrowed from the Access. Set for DOOR_FETCH and all later operations. */
    const Remote *remote;
    bool is_api;     /* the client expects an error as JSON, in the form of GitHub's API */
    bool is_graphql; /* the client expects an error in the form of a GraphQL response */
} DoorRoute;

/* Routes one request. `access` is what the run may do, and `target` is a canonical path and query.
 * For DOOR_REFUSED, *error says why, in the domain DOOR_REFUSAL. *error is set for DOOR_PUBLIC too,
 * and is then the reason to give if no network rule allows the request. */
DoorRoute door_route(const Access *access, const Host *host, uint16_t port, Span method,
                     Span target, GError **error);
