/* The token with which a run's edge reads from the forge (the git host) on the run's behalf. The
 * sandbox never sees it. The supervisor gets it on first use, replaces it before it expires, and
 * revokes it when the run ends.
 *
 * A token is replaced in three steps, so that the edge never holds a revoked one:
 * read_token_renew() or read_token_end(), then sending read_token_message() to the edge, then
 * read_token_revoke_retired(). */
#pragma once

#include "forge/client.h"
#include "policy/forge/remote.h"

/* Starts zeroed. */
typedef struct {
    json_t *grant;   /* the token and what it covers (forge/github/token.h); or NULL */
    char *problem;   /* why there is no token; or NULL */
    gint64 stale;    /* when to replace it, in seconds since 1970; 0 before first use */
    json_t *retired; /* the previous `grant`, until read_token_revoke_retired() */
} ReadToken;

/* Whether it is time to call read_token_renew(). */
bool read_token_is_stale(const ReadToken *token);

/* Gets a new token for `remotes`, a list of Remote, and retires the old one, which stays valid for
 * now. On failure there is no token, and `problem` says why. */
void read_token_renew(ReadToken *token, const Forge *forge, const GPtrArray *remotes);

/* Retires the token without getting a new one. `problem` is the reason for the edge to give, or
 * NULL. */
void read_token_end(ReadToken *token, const char *problem);

/* Revokes the retired token if a GitHub App issued it. A person's own token is only forgotten. */
bool read_token_revoke_retired(ReadToken *token, const Forge *forge, GError **error);

/* Returns the "token" message of edge/protocol.h, which gives the edge the token or the problem. */
json_t *read_token_message(const ReadToken *token, const GPtrArray *remotes);

/* Frees the fields, and revokes nothing. */
void read_token_clear(ReadToken *token);
