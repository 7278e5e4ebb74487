/* Stops a thread, from outside its supervisor. The supervisor itself is run_execute() in run/run.h,
 * and state/thread_files.h describes a thread's statuses. */
#pragma once

#include "change/live_change.h"

/* Ends thread `id` for good: shuts its sandbox down and removes its workspace. Returns the final
 * record; the change set stays stored. Stopping a thread that has already ended is no error.
 * `state` is the path of Postern's state directory. */
Record *thread_stop(const char *state, const char *id, const Observer *observer, GError **error);
