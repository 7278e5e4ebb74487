/* What the handlers of `postern ui` share. The caller is the owner of the state directory, so the
 * guard only authenticates, and each handler finds for itself what the path names. */
#pragma once

#include "server/http/router.h"

typedef struct {
    Server server; /* first, for local_of() */
    char *state;
    char *program; /* `postern` */
    struct Catalog *catalog;
    gint errands; /* under way */
} Local;

static inline Local *local_of(const Call *call)
{
    return (Local *)call->server;
}

/* The record of the run or thread in the path, which the call owns; or a refusal. */
json_t *local_find_run(Call *call, GError **error);

/* The same for the run whose id begins the path's `param`, as in RUN-1. */
json_t *local_find_owner(Call *call, const char *param, GError **error);

/* Whether it is neither running nor an idle thread. */
bool local_has_ended(const json_t *record);

/* When a file of the run was last written, in milliseconds; 0 if there is none. */
json_int_t local_written_ms(const Local *local, const char *id, const char *file);

/* As the API's Run, without the record. */
json_t *local_present(const Local *local, const json_t *record);

extern const NamedHandler local_approvals[], local_artifacts[], local_events[], local_files[],
    local_runs[], local_self[];
