/* The server's dealings with a team workspace's Slack app, which has two secrets. The signing
 * secret proves that an incoming request is from Slack, and the bot token authorizes the
 * server's calls to Slack's Web API. Both are stored encrypted in the table slack_apps. */
#pragma once

#include "server/http/call.h"
#include "server/http/outbound.h"

/* Encrypts the secret `text` for the team workspace whose id is `team`. `column` says which
 * secret it is: "bot_token" or "signing_secret". */
char *slack_seal(const Server *server, const char *team, const char *column, const char *text);

/* Decrypts that `column` of `row`, which must also have the column "workspace". Returns NULL if
 * it cannot. */
char *slack_unseal(const Server *server, const json_t *row, const char *column);

/* Verifies the request's signature and timestamp, for the team workspace that its path names,
 * and returns the row of slack_apps. Every failure gets the same 401, so the reply does not
 * reveal which teams use Slack. */
json_t *slack_authenticate(Call *call, GError **error);

/* Calls `method` of Slack's Web API with the bot `token`, with no retry. This blocks, so do not
 * call it inside a transaction. */
HttpsReply slack_call(const Server *server, const char *token, const char *method,
                      const json_t *arguments);

/* Returns NULL if slack_call() succeeded, and otherwise the reason, which is safe to log and is
 * valid as long as `reply`. */
const char *slack_problem(const HttpsReply *reply);

/* Whether a failed slack_call() may succeed if it is repeated later. */
bool slack_may_recover(const HttpsReply *reply);

/* Whether Slack refused a message for its size or its blocks. This cannot be ruled out in
 * advance, since Slack does not publish all its limits. */
bool slack_refuses_content(const HttpsReply *reply);
