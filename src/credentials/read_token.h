/* The read token of a live run: minted on first use, replaced before it ends, revoked at the end.
 */
#pragma once

#include "forge/client.h"
#include "policy/forge/remote.h"

/* Starts zeroed. */
typedef struct {
    json_t *grant; /* forge/github/token.h has it; NULL if there is no token */
    char *problem;
    gint64
        stale; /* from this time of day on, in seconds, it is to be replaced; 0 before first use */
    json_t *retired; /* the grant before, until lease_revoke_retired() */
} Lease;

bool lease_is_stale(const Lease *lease);

/* The token that it replaces stays good until the next call below, so that the edge can be told
 * first. */
void lease_renew(Lease *lease, const Forge *forge, const GPtrArray *remotes);

/* The same with no new token, for this reason. */
void lease_end(Lease *lease, const char *problem);

bool lease_revoke_retired(Lease *lease, const Forge *forge, GError **error);

/* The edge's "token" message. */
json_t *lease_message(const Lease *lease, const GPtrArray *remotes);

/* Revokes nothing. */
void lease_clear(Lease *lease);
