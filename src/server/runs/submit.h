/* From a request, by the API or from GitHub, to a row of the queue. */
#pragma once

#include "model/queue_status.h"
#include "model/run_kind.h"
#include "server/auth/actor.h"

#define DEFAULT_AGENT "claude"

enum {
    SUBMIT_ACTIVE_MAX = 10000 /* runs that have not ended, in one workspace */
};

typedef struct {
    RunKind kind;
    const Actor *actor;
    const json_t *project;    /* rows */
    const json_t *repository; /* or NULL */
    json_t *request;          /* as NewRun in openapi.yaml; from GitHub, also with a "topic" */
    json_int_t number;        /* or 0 */
    const char *target;
    const char *dedupe; /* no two runs have the same; or NULL */
} Submission;

/* Holds the request to the authorization table and to the project, and completes it with its
 * "agent", "command" and "connection". */
bool submit_check(const Server *server, Db *db, const Submission *submission, GError **error);

/* Returns the row, locked. A duplicate is refused with 409. `reason` goes with "rejected". */
json_t *submit_store(Server *server, Db *db, const Submission *submission, QueueStatus status,
                     const char *reason, GError **error);

/* Orders a workspace's new runs against all that would stop them. */
void submit_lock(Db *db, const char *team);
