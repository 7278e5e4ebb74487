/* Carries out an attempt at a run that is not a thread, by starting its steps in order. perform.c
 * calls these functions. Each returns the "end" member of the attempt's last report (see
 * attempt_end_new()), or NULL with an error. */
#pragma once

#include "worker/attempt.h"

/* Runs the command or agent, stores the change on the server as a checkpoint, and then publishes
 * the change if the request asks for that. If the order already has a checkpoint, the command is
 * not run again. So every attempt to publish a run pushes the same commits. */
json_t *attempt_perform_run(Attempt *attempt, GError **error);

/* Reviews a pull request, and adds the review to the "end" that is returned. */
json_t *attempt_perform_review(Attempt *attempt, GError **error);
