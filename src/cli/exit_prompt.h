/* Asks the user what to do with the change of an interactive run that has just ended: apply it,
 * view it, pick files, make a branch, or keep it. It acts by starting `postern apply` and
 * `postern diff`. */
#pragma once

#include "model/record.h"
#include "model/run_spec.h"

/* Asks about each of the run's repositories that has a change to take. Does nothing unless stdin,
 * stdout and stderr are terminals with this process in the foreground; nor with --quiet, or a flag
 * that says what to do with the change. `state` is the path of the state directory. */
void exit_prompt_offer(const char *state, const Record *record, const RunSpec *spec);
