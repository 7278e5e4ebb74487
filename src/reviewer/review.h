/* Carries out one code review, of two local commits or of a pull request. `postern review` and a
 * worker's job call it.
 *
 * A confined helper, postern-review, makes the diff. An agent reviews the diff in a sandbox, unless
 * the user supplies another tool's findings. The helper then checks and sanitises the findings, and
 * for a pull request they are posted as a review. The change and the findings are untrusted, and
 * this process parses neither. */
#pragma once

#include "reviewer/review_options.h"
#include "run/run.h"

/* Returns the checked findings, as the answer to "check" in review/protocol.h has them. The object
 * also has "run", the id of the agent's run if there was one, and for a posted review the "outcome"
 * and "url" of forge/github/reviews.h. If no review was needed, returns {"skipped": REASON}. */
json_t *review_execute(const char *state, const ReviewOptions *options, const Observer *observer,
                       GError **error);
