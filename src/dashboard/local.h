/* What the handlers of `postern ui` share. The caller is the owner of the state directory, so the
 * guard only authenticates, and each handler finds for itself what the path names. */
#pragma once

#include "model/record_facts.h"
#include "server/http/router.h"

typedef struct {
    Server server; /* first, for local_of() */
    char *state;
    char *program; /* `postern` */
    struct Catalog *catalog;
    gint running_commands; /* under way */
} Local;

static inline Local *local_of(const Call *call)
{
    return (Local *)call->server;
}

/* The record of the run or thread in the path, for the caller to free; or a refusal. */
Record *local_find_run(Call *call, GError **error);

/* The same for the run whose id begins the path's `param`, as in RUN-1. */
Record *local_find_owner(Call *call, const char *param, GError **error);

/* As local_find_run(), for a handler that needs only the id. The caller frees it. */
char *local_find_id(Call *call, GError **error);

/* When a file of the run was last written, in milliseconds; 0 if there is none. */
json_int_t local_written_ms(const Local *local, const char *id, const char *file);

/* As the API's Run, without the record. */
json_t *local_present(const Local *local, const Record *record);

extern const NamedHandler local_approvals[], local_artifacts[], local_events[], local_files[],
    local_runs[], local_self[];
