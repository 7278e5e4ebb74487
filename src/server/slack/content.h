/* What a message shows: {"text", "blocks"}, within Slack's limits. Pure.
 *
 * The "text", which notifications show and Slack may look for links in, is never a run's. */
#pragma once

#include "base/json.h"

/* One more member, which is not for Slack: all the untrusted text that the blocks were made from,
 * uncut and unescaped. It is absent if there is none. */
#define SLACK_QUOTED "quoted"

/* The action_id of each button. */
#define SLACK_APPROVE "approve"
#define SLACK_DENY "deny"
#define SLACK_PUBLISH "publish"
#define SLACK_STOP "stop"

/* `line` is markup of Postern's own. `detail` is untrusted, and may be NULL. */
json_t *slack_content(const char *line, const char *detail);

/* The end of it, if it is long. */
json_t *slack_content_of_answer(const char *answer);

/* For a row of approvals. It has buttons until that has an outcome. */
json_t *slack_content_of_approval(const json_t *approval);

/* Buttons come last. */
void slack_add_button(json_t *content, const char *action, const char *value);
void slack_remove_buttons(json_t *content);

/* The same message without its untrusted text. `why` is Postern's own, and begins a sentence. */
json_t *slack_content_withheld(const json_t *content, const char *why);
