/* The table of the server's routes, built at start-up from data/openapi.yaml, which is compiled
 * into the program. A method and path that the document does not list cannot be served. router.h
 * looks requests up in this table. */
#pragma once

#include "base/json.h"

typedef struct Call Call; /* one request; see call.h */

/* Serves one request. Returns a new reference to the JSON reply, or NULL with an error. An error
 * from refuse() has its own HTTP status; any other counts as the client's mistake, and gives 400.
 */
typedef json_t *(*Handler)(Call *call, GError **error);

/* One operation of the OpenAPI document. */
typedef struct Route {
    char *method;
    char **segments;         /* the path split at "/"; a segment such as "{run}" is a parameter */
    const char *name;        /* the operationId */
    const char *action;      /* the x-action: the permission that it needs (server/auth/guard.h) */
    const json_t *operation; /* its whole entry in the document */
    const json_t *schema;    /* for the request's body; NULL if the route takes no JSON body */
    size_t bytes_max;        /* of the request's body */
    int status;              /* the HTTP status for success */
    Handler handler;
} Route;

typedef struct Router {
    json_t *document; /* openapi.yaml as JSON */
    GArray *routes;   /* of Route */
} Router;

/* Pairs an operationId with its handler. Each file of handlers exports an array of these, which
 * ends with a zeroed entry. */
typedef struct {
    const char *name;
    Handler handler;
} NamedHandler;

/* Builds the table from `lists`, a NULL-terminated list of such arrays. If an operationId has
 * several handlers, the first is used. An operation with no handler is left out. */
Router *router_new(const NamedHandler *const *lists, GError **error);
void router_free(Router *router);
