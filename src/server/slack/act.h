/* Acting for a member who is in Slack, within a transaction that outlives a refusal. */
#pragma once

#include "server/auth/actor.h"

/* What is done between these two is undone if `refusal` is not NULL. One of 403 is audited, as the
 * API's are. Takes `detail`, for that entry. */
void slack_act_begin(Db *db);
void slack_act_end(Server *server, Db *db, const Actor *actor, const char *operation,
                   const GError *refusal, json_t *detail);

/* router_act() on a row of slack_threads, between those two. Takes `params` and `body`. */
bool slack_act(Server *server, Db *db, const Actor *actor, const json_t *thread,
               const char *operation, json_t *params, json_t *body, GError **error);

/* For the one who was refused. */
const char *slack_explain(const GError *refusal);
