/* Converts Postern's findings to SARIF 2.1.0, the OASIS format that code scanning services such
 * as GitHub's import. This is the output of --sarif. Each function returns a new JSON document. */
#pragma once

#include "base/json.h"

/* Converts a report of the gate or of the secret scanner; see gate/client.h. */
json_t *sarif_from_report(const json_t *report);

/* Converts the result of review_execute(); see reviewer/review.h. */
json_t *sarif_from_review(const json_t *review);
