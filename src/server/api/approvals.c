/* The API's handlers for approvals: requests from a running run that wait for a member to allow
 * or deny them. */
#include "server/http/router.h"
#include "server/runs/queue.h"

static json_t *present(const json_t *approval)
{
    return call_pick(approval, "id run request outcome decided_by");
}

static json_t *list_approvals(Call *call, GError **error)
{
    return call_page(call, present, error,
                     "SELECT * FROM approvals WHERE outcome IS NULL AND run IN (SELECT id FROM "
                     "runs WHERE " ACTOR_SEES_RUN " AND status = 'running')",
                     ACTOR_SEES_VALUES(&call->actor));
}

static json_t *decide(Call *call, GError **error)
{
    const json_t *run = queue_lock(call->db, json_get_string(call->run, "id"));
    const json_t *decided =
        db_row(call->db,
               "UPDATE approvals SET outcome = $2, decided_by = $3 WHERE id = $1 AND outcome IS "
               "NULL RETURNING *",
               FIELD(call->found, "id"),
               TEXT(json_is_true(json_object_get(call->body, "approved")) ? "approved" : "denied"),
               TEXT(call->actor.name));
    if (!decided)
        return refuse(error, 409, "the request is no longer waiting for approval: it is already %s",
                      json_get_string(call->found, "outcome") ?: "decided");
    queue_notify_worker(call->db, run);
    return present(decided);
}

const NamedHandler api_approvals[] = {
    {"list_approvals", list_approvals}, {"decide", decide}, {NULL}};
