/* Carries out one attempt at a run, of any kind. claims.c calls this on the attempt's own POSIX
 * thread. */
#pragma once

#include "worker/attempt.h"

/* Downloads the run's checkpoint if it has one, runs the steps, tells the server how the attempt
 * ended, and removes the attempt's directory. Blocks until all of that is done. A failure is
 * reported to the server, and not to the caller. */
void attempt_perform(Attempt *attempt);
