/* The steps of an attempt at a run or a review. */
#pragma once

#include "worker/attempt.h"

/* Returns the "end" of the last report, or NULL with an error. */
json_t *conduct_run(Attempt *attempt, GError **error);
json_t *conduct_review(Attempt *attempt, GError **error);
