#include "server/slack/act.h"

#include "server/http/router.h"

void slack_act_begin(Db *db)
{
    db_rows(db, "SAVEPOINT act");
}

void slack_act_end(Server *server, Db *db, const Actor *actor, const char *operation,
                   const GError *refusal, json_t *detail)
{
    db_keep(db, detail);
    if (refusal)
        db_rows(db, "ROLLBACK TO SAVEPOINT act");
    if (g_error_matches(refusal, REFUSAL, 403))
        actor_audit(server, db, actor, operation, 403, json_incref(detail));
}

bool slack_act(Server *server, Db *db, const Actor *actor, const json_t *thread,
               const char *operation, json_t *params, json_t *body, GError **error)
{
    const json_t *run =
        db_row(db, "SELECT id, repository, channel FROM runs WHERE id = $1", FIELD(thread, "run"));
    slack_act_begin(db);
    g_autoptr(json_t) reply = router_act(server, db, actor, operation, params, body, error);
    slack_act_end(server, db, actor, operation, *error, call_pick(run, "id repository channel"));
    return reply != NULL;
}

/* A member must not learn which of the objects is hidden from them. */
const char *slack_explain(const GError *refusal)
{
    return g_error_matches(refusal, REFUSAL, 404)
               ? "you lack a grant of this channel or of its repository, or what you asked about "
                 "no longer exists; ask an admin of Postern"
               : refusal->message;
}
