/* Parses the URL-encoded form that Slack posts when someone presses a button. The input is
 * untrusted. Does no I/O. */
#pragma once

#include "base/json.h"

/* Returns the JSON in the form's first field, which must be called "payload", or NULL if `body`
 * is not such a form. */
json_t *slack_read_form(Span body);
