/* Performs API operations for a member who is acting from Slack. Each operation runs under a
 * savepoint, so a refusal undoes only the operation. The surrounding transaction goes on, and
 * can still store the message that tells the member why. */
#pragma once

#include "server/auth/actor.h"

/* Sets the savepoint. */
void slack_act_begin(Db *db);

/* If `refusal` is not NULL, undoes everything since slack_act_begin(). A 403 is written to the
 * audit log under `operation`, as the API's are. Takes over `detail`, the details for that
 * entry. */
void slack_act_end(Server *server, Db *db, const Actor *actor, const char *operation,
                   const GError *refusal, json_t *detail);

/* Calls router_act() between slack_act_begin() and slack_act_end(). `thread` is the row of
 * slack_threads that the operation concerns. Takes over `params` and `body`. */
bool slack_act(Server *server, Db *db, const Actor *actor, const json_t *thread,
               const char *operation, json_t *params, json_t *body, GError **error);

/* The text to show to the member who was refused. All 404s get the same text, so that it does
 * not reveal which object is hidden from them. */
const char *slack_explain(const GError *refusal);
