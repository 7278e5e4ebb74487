/* Judges one request to GitHub's GraphQL API. Input is untrusted. No I/O.
 *
 * data/github-reads.json has the views. A view says which fields may be asked for at one place in a
 * query, whatever the type there turns out to be, and which view holds below each. A place that may
 * lie outside the run's repositories has a view with little but names in it. "+VIEW" is a
 * connection of those, and "*" is its member. A field that is "skipped" leads outside, or needs a
 * permission that no token of ours has, and gh does without it. */
#pragma once

#include "door/github/graphql.h"
#include "policy/forge/github/writes.h"

enum {
    QUERY_BYTES_MAX = 512 * 1024
};

typedef struct {
    GqlNode *document;
    json_t *variables; /* those that were given */
    json_t *values;    /* of all that are declared: as given, or by default */
    json_t *nodes;     /* the ids that must be found to lie in the repositories, as in Write */
    Write *write;      /* NULL unless it is a mutation */
} Query;

/* `remotes` are those of `access` that the token is for. A refusal is a DOOR_REFUSAL. */
Query *query_judge(const Access *access, const GPtrArray *remotes, Span body, GError **error);
void query_free(Query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_free)

/* The body to send on, for a query that reads. */
GString *query_print(const Query *query);

/* The response to a mutation, in the shape that the client asked for. `result` is GitHub's. */
json_t *query_shape_result(const Query *query, const json_t *result);
