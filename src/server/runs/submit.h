/* Checks a request for a new run, and stores it in the queue. The API's handlers and GitHub's
 * webhook both come through here. The request is untrusted; the actor has been authenticated. */
#pragma once

#include "model/queue_status.h"
#include "model/run_kind.h"
#include "server/auth/actor.h"

#define DEFAULT_AGENT "claude"

enum {
    SUBMIT_ACTIVE_MAX = 10000 /* runs that have not ended, in one team workspace */
};

/* A request for a run, with its context. Borrows its members. */
typedef struct {
    RunKind kind;
    const Actor *actor;       /* the member or token that asks */
    const json_t *project;    /* its row: a group of repositories, with their settings */
    const json_t *repository; /* a row of the table repositories, or NULL */
    /* A NewRun of openapi.yaml. For an issue or a pull request it also has a "topic"; see
     * server/github/admission.h. */
    json_t *request;
    json_int_t number;  /* of the issue or pull request, or 0 */
    const char *target; /* for KIND_PUBLISH, the id of the run to publish; otherwise NULL */
    const char *dedupe; /* a key that no two runs may have at once, or NULL */
} Submission;

/* Checks that the actor's permissions and the project's settings allow the request. Fills in the
 * request's "agent", "command" and "connection" from the defaults. */
bool submit_check(const Server *server, Db *db, const Submission *submission, GError **error);

/* Call submit_check() first, unless the run is rejected. Stores the run with its first `status`,
 * and returns its locked row without committing. `reason` is used only with QUEUE_REJECTED. If
 * another run has the same dedupe key, refuses with 409. */
json_t *submit_store(Server *server, Db *db, const Submission *submission, QueueStatus status,
                     const char *reason, GError **error);

/* Locks the team workspace whose id is `team` until the end of the transaction. Storing a run
 * takes this lock, and so does every change that would forbid or stop runs, such as removing a
 * member. So no new run slips past such a change. */
void submit_lock(Db *db, const char *team);
