/* Takes a request from its route (route.h) to its handler and back. Around the handler, the
 * router checks permissions and the body's schema, replays the stored reply for a repeated
 * Idempotency-Key, writes the audit log, and commits. http.c calls it for HTTP requests, and the
 * Slack code for a member's actions in Slack. */
#pragma once

#include "server/http/call.h"

/* Finds the route for `method` and `path`, and sets the call's `route` and `params`. Refuses
 * with 404 or 405 if there is none. */
bool router_match(Call *call, const char *method, const char *path, GError **error);

/* Authorizes and handles a call that has passed guard_authenticate(), and commits. A deadlocked
 * transaction is tried again. Returns the reply, or NULL with either an error or a failure in
 * the call's `db`. */
json_t *router_serve(Call *call, GError **error);

/* Performs an API operation for `actor` without an HTTP request, with the same permission checks
 * and audit entry. `name` is an operationId, which must exist. Takes over `params` (the path's
 * parameters) and `body`; either may be NULL. Works in the transaction of `db` and does not
 * commit, so after a refusal the caller must roll back. */
json_t *router_act(Server *server, Db *db, const Actor *actor, const char *name, json_t *params,
                   json_t *body, GError **error);

/* The arrays of handlers for router_new(), each defined in the file that implements them. */
extern const NamedHandler api_approvals[], api_artifacts[], api_events[], api_history[],
    api_members[], api_oauth[], api_pages[], api_projects[], api_reports[], api_runs[],
    api_secrets[], api_sessions[], api_slack[], api_system[], api_threads[], api_webhook[],
    api_workers[];
