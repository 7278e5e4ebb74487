/* The types that the door's route tables share: a request from the sandbox to a forge (a git host,
 * such as GitHub), and the kinds of operation that such a request can be. route.h maps the one to
 * the other. Requests are untrusted. No I/O. */
#pragma once

#include "http/host.h"

typedef enum {
    DOOR_REFUSED,   /* it matches no route, or the run may not use the route */
    DOOR_ELSEWHERE, /* it is not for a forge, so the ordinary network rules decide */
    DOOR_PUBLIC,    /* a read that gets no token, and goes only if a network rule allows it */
    DOOR_FETCH,     /* either request of a git fetch */
    DOOR_REFS,      /* the first request of a git push, which lists the remote's refs */
    DOOR_PUSH,      /* the second request of a git push, which carries the pack */
    DOOR_REST,      /* a read of the REST API */
    DOOR_GRAPHQL,   /* a GraphQL query or mutation; only its body tells which */
} DoorOperation;

/* The parts of a request that choose its route. `path` and `query` are canonical. */
typedef struct {
    const Host *host;
    Span method;
    Span path;
    Span query;
} DoorTarget;

static inline bool door_target_is_read(const DoorTarget *target)
{
    return span_is(target->method, "GET") || span_is(target->method, "HEAD");
}

/* If *path begins with `prefix`, and the prefix ends where a segment of the path does, removes the
 * prefix from *path and returns true. */
bool door_path_take_prefix(Span *path, const char *prefix, bool caseless);
