/* The routes, which are those of data/openapi.yaml. What that does not list does not exist. */
#pragma once

#include "server/call.h"

typedef struct Route {
    char *method;
    char **segments;
    const char *name;
    const char *action;
    const json_t *operation;
    const json_t *schema; /* of the body; or NULL */
    size_t bytes_max;
    int status;
    Handler handler;
} Route;

typedef struct Router {
    json_t *document;
    GArray *routes;
} Router;

Router *router_new(GError **error);
void router_free(Router *router);

/* Sets the call's route and params. */
bool router_match(Call *call, const char *method, const char *path, GError **error);

/* For a call that guard_authenticate() has passed: all the rest, up to the commit. */
json_t *router_serve(Call *call, GError **error);

/* Each file of handlers has one such list, by operationId, which ends with a zeroed one. */
typedef struct {
    const char *name;
    Handler handler;
} NamedHandler;

extern const NamedHandler api_approvals[], api_events[], api_history[], api_members[],
    api_projects[], api_runs[], api_secrets[], api_system[], api_threads[], api_webhook[],
    api_workers[], api_reports[];
