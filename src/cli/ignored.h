/* Advice for a run that may have failed because it lacked files that git ignores. */
#pragma once

#include "model/record.h"
#include "model/run_spec.h"

/* For a command that failed with no setup, while the user's work tree has its program or installed
 * dependencies and the run did not. NULL in every other case. */
char *ignored_files_advice(const Record *record, const RunSpec *spec);
