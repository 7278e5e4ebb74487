/* What Slack sends: messages, and presses of buttons. Nothing is parsed until its signature has
 * passed. All that one causes is committed with its reply, and Slack is not called meanwhile.
 *
 * The reply has an "outcome": "done", "refused", "duplicate" or "ignored". */
#pragma once

#include "server/http/call.h"

json_t *slack_take_event(Call *call, GError **error);
json_t *slack_take_action(Call *call, GError **error);
