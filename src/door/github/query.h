/* Judges one request from the sandbox to GitHub's GraphQL API, for the door. A query may ask only
 * for listed fields, and only in the run's repositories. A mutation must be one that the run's
 * policy allows (policy/forge/github/writes.h). Input is untrusted. No I/O.
 *
 * The allowed fields are in data/github-reads.json, as named "views". A view applies at one place
 * in a query, whatever the GraphQL type there turns out to be. It has:
 *
 * - "leaves": the scalar fields that may be asked for.
 * - "edges": the fields that have fields of their own, each with the view that applies below it.
 *   "+VIEW" means a paged list (a connection) of VIEW, and within one, "*" means that VIEW.
 * - "skipped": fields that gh asks for and does without, which are sent with @skip. They lead
 *   outside the repositories, or need a permission that no token of Postern's has.
 *
 * Where a query may leave the run's repositories, the view allows little but names. */
#pragma once

#include "door/github/graphql.h"
#include "policy/forge/github/writes.h"

enum {
    QUERY_BYTES_MAX = 512 * 1024
};

/* A request that has been allowed. */
typedef struct {
    GqlNode *document;
    json_t *variables; /* the variables that the request gave */
    json_t *values;    /* every declared variable's value, as given or by default */
    /* The node ids that the query names, each with the types that it may have. The caller must
     * check that they lie in the run's repositories before it sends the query. */
    json_t *nodes;
    Write *write; /* the mutation; NULL if the request only reads */
} Query;

/* Parses and judges the JSON request `body`. `remotes`, of Remote, are the repositories of `access`
 * that the read token is valid for. A refusal returns NULL, with an error in the domain
 * DOOR_REFUSAL. */
Query *query_judge(const Access *access, const GPtrArray *remotes, Span body, GError **error);
void query_free(Query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_free)

/* Returns the JSON body to send to GitHub, for a query that only reads. */
GString *query_print(const Query *query);

/* Returns the response to a mutation, with just the fields and aliases that the client asked for.
 * `result` is the "data" that GitHub gave when the supervisor made the mutation. */
json_t *query_shape_result(const Query *query, const json_t *result);
