/* What the request handlers of `postern ui` share. That program serves the team server's API and
 * web pages, but on the runs in this machine's state directory.
 *
 * A client that has signed in is the owner of that directory, and may do everything. So the
 * router only authenticates the client, and each handler looks up for itself the run that the
 * URL names. Ids in the URL are untrusted, and are checked here before they become file paths. */
#pragma once

#include "model/record_facts.h"
#include "server/http/router.h"

typedef struct {
    Server server; /* must come first, so that local_of() can cast */
    char *state;   /* the path of the state directory */
    char *program; /* the path of the `postern` program */
    struct Catalog *catalog;
    gint running_commands; /* how many `postern` commands are running; see subcommand.h */
} Local;

static inline Local *local_of(const Call *call)
{
    return (Local *)call->server;
}

/* Returns the record of the run or thread that the URL names, for the caller to free. Otherwise
 * returns NULL with an HTTP error: 404 if there is none, or 409 if its record cannot be read. */
Record *local_find_run(Call *call, GError **error);

/* As local_find_run(), for the run that owns an approval or an artifact. `param` names the URL
 * parameter with that object's id, which starts with the run's id, as in RUN-1. */
Record *local_find_owner(Call *call, const char *param, GError **error);

/* As local_find_run(), for a handler that needs only the id. The caller frees it. */
char *local_find_id(Call *call, GError **error);

/* Returns when `file` in the directory of run `id` was last written, in milliseconds since 1970,
 * or 0 if there is no such file. */
json_int_t local_written_ms(const Local *local, const char *id, const char *file);

/* Returns a new Run object of data/openapi.yaml for `record`, without its "record" and
 * "summary". */
json_t *local_present(const Local *local, const Record *record);

/* The handlers of each api_*.c file, named by their operation ids in data/openapi.yaml. */
extern const NamedHandler local_approvals[], local_artifacts[], local_events[], local_files[],
    local_runs[], local_self[];
