/* Carries out `postern run --continue` when the run to continue is a thread that has not been
 * stopped. No new sandbox is made: the command runs in the thread's own. runs/cmd_run.c calls
 * this. */
#pragma once

#include "cli/run_flags.h"
#include "model/observer.h"
#include "model/record.h"

/* Runs the command of `spec` in `thread`, and then applies or publishes the thread's change if
 * `spec` asks for that. Fails if `spec` has an option that the thread was not started with.
 * `state` is the state directory.
 *
 * Returns the thread's record, with the exit codes and the duration of this one command. The
 * caller frees it. On failure, prints the reason and returns NULL. */
Record *follow_up(const char *state, const Record *thread, const RunSpec *spec,
                  const Observer *observer);
