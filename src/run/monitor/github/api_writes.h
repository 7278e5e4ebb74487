/* Makes a run's writes to GitHub's GraphQL API, such as a comment or a new pull request, and checks
 * that the node ids in a request belong to the run's repositories. The forge monitor calls this for
 * the edge's "write" and "locate" requests. The edge has already checked each request, but is not
 * trusted, so everything is checked again. An error's domain is DOOR_REFUSAL if the request was
 * refused rather than failed. */
#pragma once

#include "forge/client.h"
#include "policy/forge/github/writes.h"
#include "state/approval.h"

typedef struct {
    const char *state;    /* the path of Postern's state directory */
    const char *id;       /* of the run */
    const Access *access; /* the run's repositories, and the writes that it may make */
    const Forge *forge;
    const json_t *grant;      /* the read token's "value", and the repositories "covered" by it */
    const GPtrArray *secrets; /* values that must not be posted */
    const Approvals *approvals;
    char **asked; /* the kinds of write that need an approval, as the setting ask.forge has them */
} ApiContext;

/* `nodes` maps GraphQL node ids to the types that each may have, separated by spaces. Asks GitHub
 * about them, and fails unless each has such a type and is in one of the run's repositories. */
bool api_check_nodes(const ApiContext *context, const json_t *nodes, GError **error);

/* Checks one mutation, sanitises its texts, waits for an approval if one is needed, notes the write
 * in the run's ledger, and sends it. `request` is {"mutation": NAME, "input": OBJECT}. Returns
 * GitHub's answer, {"data"}. */
json_t *api_write(const ApiContext *context, const json_t *request, GError **error);
