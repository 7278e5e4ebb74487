/* Issues short-lived GitHub tokens to workers, and revokes them. A worker never has the GitHub
 * App's key. Each token is for one run, one repository and one purpose. The server keeps each
 * token encrypted in the table loans, and only the server revokes it. */
#pragma once

#include "net/settings.h"
#include "server/server.h"

/* Creates a token for the worker that holds the lease on `run`, a database row, and commits.
 * `repository` must be the run's own. `purpose` is "read", "push", "pulls" or "issues", and the
 * run must need it. The lease is checked again after GitHub has answered.
 *
 * Returns a grant as in forge/github/token.h, with the token as its "value". For reading a
 * repository that has no App installation, returns {"no_credential": true}. */
json_t *worker_tokens_issue(Server *server, Db *db, const json_t *run, const char *repository,
                            const char *purpose, GError **error);

/* Marks `token`, which the run's worker no longer needs, to be revoked in the background.
 * queue_revoke_tokens() does this for all of a run's tokens. */
void worker_tokens_release(Db *db, const json_t *run, const char *token);

/* Revokes one marked token at GitHub. Returns false if none is due, or if the revocation fails;
 * it is then tried again later. */
bool worker_tokens_revoke_next(Server *server, Db *db, const NetSettings *net);
