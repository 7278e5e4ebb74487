/* The routes, which are those of data/openapi.yaml. What that does not list does not exist. */
#pragma once

#include "server/http/call.h"

/* Sets the call's route and params. */
bool router_match(Call *call, const char *method, const char *path, GError **error);

/* For a call that guard_authenticate() has passed: all the rest, up to the commit. */
json_t *router_serve(Call *call, GError **error);

/* Does what the operation of this name would do for `actor`, by the same table and with the same
 * entry in the audit log, in the transaction of `db`. Takes `params` and `body`, which may be NULL.
 * After a refusal the caller must roll back. */
json_t *router_act(Server *server, Db *db, const Actor *actor, const char *name, json_t *params,
                   json_t *body, GError **error);

extern const NamedHandler api_approvals[], api_artifacts[], api_events[], api_history[],
    api_members[], api_oauth[], api_pages[], api_projects[], api_reports[], api_runs[],
    api_secrets[], api_sessions[], api_slack[], api_system[], api_threads[], api_webhook[],
    api_workers[];
