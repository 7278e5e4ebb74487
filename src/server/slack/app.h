/* A workspace's Slack app: its two secrets, and what each is used for. */
#pragma once

#include "server/http/call.h"
#include "server/http/outbound.h"

/* `column` is "bot_token" or "signing_secret". */
char *slack_seal(const Server *server, const char *team, const char *column, const char *text);

/* From a row that has the "workspace" and that column; or NULL. */
char *slack_unseal(const Server *server, const json_t *row, const char *column);

/* The row of the app that has just signed this request, for the workspace that its path names. Any
 * other request gets one and the same 401. */
json_t *slack_authenticate(Call *call, GError **error);

/* Calls a method of the Web API, once. It waits, so it is not for within a transaction. */
HttpsReply slack_call(const Server *server, const char *token, const char *method,
                      const json_t *arguments);

/* NULL if the call succeeded. Else why not, which is safe to log and borrows from the reply. */
const char *slack_problem(const HttpsReply *reply);

/* Whether a call that failed may succeed later. */
bool slack_may_recover(const HttpsReply *reply);

/* Whether a message was refused for what it holds. Not all of Slack's limits are published. */
bool slack_refuses_content(const HttpsReply *reply);
