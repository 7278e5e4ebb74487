/* Builds the content of the messages that Postern posts to Slack, as {"text", "blocks"} within
 * Slack's size limits. Does no I/O.
 *
 * Text that comes from a run is untrusted, and goes only into the blocks, escaped. It never goes
 * into "text", which notifications show and in which Slack may look for links. */
#pragma once

#include "base/json.h"

/* An extra member of the content, which is not sent to Slack: all the untrusted text in the
 * blocks, uncut and unescaped, for the outbox to scan for secrets. It is absent if there is no
 * such text. */
#define SLACK_QUOTED "quoted"

/* The action_id of each button. */
#define SLACK_APPROVE "approve"
#define SLACK_DENY "deny"
#define SLACK_PUBLISH "publish"
#define SLACK_STOP "stop"

/* Returns new content. `line` is trusted Slack markup that Postern wrote. `detail` is untrusted
 * text to show below it, or NULL. */
json_t *slack_content(const char *line, const char *detail);

/* Returns new content for an agent's untrusted answer. Only the end of a long answer is shown. */
json_t *slack_content_of_answer(const char *answer);

/* Returns new content for `approval`, a row of the table approvals. It has Approve and Deny
 * buttons until the row has an outcome. */
json_t *slack_content_of_approval(const json_t *approval);

/* Adds a button. Buttons come last, so add nothing else afterwards. `action` is one of the
 * action_ids above, and `value` is what Slack sends back when the button is pressed. */
void slack_add_button(json_t *content, const char *action, const char *value);
void slack_remove_buttons(json_t *content);

/* Returns a copy of `content` without its untrusted text or its Approve button, for text that
 * must not or cannot be posted. `why` is trusted, and is shown as "WHY, so it is not shown
 * here." */
json_t *slack_content_withheld(const json_t *content, const char *why);
