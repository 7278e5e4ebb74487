/* The API's handlers for what Slack sends: messages, and button presses. They start, continue,
 * stop and publish threads, and decide approvals, with the permissions of the member who acted.
 *
 * Nothing is parsed until the request's signature has been verified. Everything that a request
 * causes is committed before the reply, and Slack is not called meanwhile. The reply has an
 * "outcome": "done", "refused", "duplicate" or "ignored". */
#pragma once

#include "server/http/call.h"

/* Handles a request of Slack's Events API: a message, a mention, or the check of the URL. */
json_t *slack_take_event(Call *call, GError **error);

/* Handles the press of a button in one of Postern's messages. */
json_t *slack_take_action(Call *call, GError **error);
