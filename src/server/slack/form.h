/* The form in which Slack posts a press of a button. Input is untrusted. Pure. */
#pragma once

#include "base/json.h"

/* The JSON in its first field, which must be "payload"; or NULL. */
json_t *slack_read_form(Span body);
