/* Finds the run that a command means when it acts on a live run and the user has named none. */
#pragma once

#include "model/record.h"

/* Returns the user's one running run or thread on the repository that has the current directory.
 * If none is running and `takes_idle` is set, its idle threads count. Outside any repository, the
 * runs that have no work tree count. If there are several, the error lists them; if there is none,
 * it has the code ERROR_NOT_FOUND. */
Record *live_run_find(const char *state, bool takes_idle, GError **error);
