/* The door's table of operations: what a request to a forge is, by its method and target. What is
 * not in it is refused, however the host was allowed. Input is untrusted. No I/O. */
#pragma once

#include "policy/forge/github/writes.h"

typedef enum {
    DOOR_REFUSED,
    DOOR_ELSEWHERE, /* it is not for a forge */
    DOOR_PUBLIC,    /* a read that other rules may allow, and that gets no token */
    DOOR_FETCH,
    DOOR_REFS, /* the start of a push */
    DOOR_PUSH,
    DOOR_REST,
    DOOR_GRAPHQL,
} DoorOperation;

typedef struct {
    DoorOperation operation;
    const Remote *remote; /* of `access`; from DOOR_FETCH on */
    bool is_api;          /* errors take GitHub's shape */
    bool is_graphql;
} DoorRoute;

/* `target` is canonical. A DOOR_REFUSAL is set for DOOR_REFUSED, and for DOOR_PUBLIC, where it is
 * the answer if no other rule allows the request. */
DoorRoute door_route(const Access *access, const Host *host, uint16_t port, Span method,
                     Span target, GError **error);
