/* One review: of two commits here, or of a pull request, where it is then posted. */
#pragma once

#include "reviewer/review_options.h"
#include "run/run.h"

/* Returns what "check" answers in review/protocol.h, with the agent's "run", and once it is posted
 * the "outcome" and "url" of forge/github/reviews.h. Or only why it was "skipped". */
json_t *review_execute(const char *state, const ReviewOptions *options, const Observer *observer,
                       GError **error);
