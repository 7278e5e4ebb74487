/* The gate's or the scanner's report, or a review, as SARIF 2.1.0 (OASIS), for code scanning
 * services. */
#pragma once

#include "base/json.h"

json_t *sarif_from_report(const json_t *report);

/* From what review_execute() returns. */
json_t *sarif_from_review(const json_t *review);
