/* `postern run --continue`, where the last run is a thread that has not been stopped. */
#pragma once

#include "cli/run_flags.h"
#include "model/observer.h"
#include "model/record.h"

/* Runs the command in the thread, and then does with its change what the flags ask. Returns the
 * record, with the "exit_code" of this follow-up; or NULL, having said why. */
Record *follow_up(const char *state, const Record *thread, const RunSpec *spec,
                  const Observer *observer);
