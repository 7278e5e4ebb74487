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
    json_t *retired; /* the grant before, until read_token_revoke_retired() */
} ReadToken;

bool read_token_is_stale(const ReadToken *token);

/* The token that it replaces stays good until the next call below, so that the edge can be told
 * first. */
void read_token_renew(ReadToken *token, const Forge *forge, const GPtrArray *remotes);

/* The same with no new token, for this reason. */
void read_token_end(ReadToken *token, const char *problem);

bool read_token_revoke_retired(ReadToken *token, const Forge *forge, GError **error);

/* The edge's "token" message. */
json_t *read_token_message(const ReadToken *token, const GPtrArray *remotes);

/* Revokes nothing. */
void read_token_clear(ReadToken *token);
