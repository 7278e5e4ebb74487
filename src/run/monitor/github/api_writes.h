/* The clerk's work on GitHub's API: it finds where node ids belong, and makes a run's mutations.
 * The edge has judged each already, and is not believed. A refusal is a DOOR_REFUSAL. */
#pragma once

#include "forge/client.h"
#include "policy/forge/github/writes.h"
#include "state/approval.h"

typedef struct {
    const char *state;
    const char *id; /* of the run */
    const Access *access;
    const Forge *forge;
    const json_t *grant; /* of the read token */
    const GPtrArray *secrets;
    const Approvals *approvals;
    char **asked; /* the policy names of the writes that wait for one */
} ApiContext;

/* Whether each of `nodes`, as in Write, has such a type and lies in one of the run's repositories.
 */
bool api_check_nodes(const ApiContext *context, const json_t *nodes, GError **error);

/* `errand` is {"mutation", "input"}. Returns {"data"}. */
json_t *api_write(const ApiContext *context, const json_t *errand, GError **error);
