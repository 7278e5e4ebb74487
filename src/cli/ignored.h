/* Advice for a run that went wrong over what git ignores, or does not. NULL if there is none. */
#pragma once

#include "run/run.h"

/* For a command that failed with no setup, if the user's work tree has its program or installed
 * dependencies and the run did not. */
char *ignored_advise_including(const json_t *record, const RunOptions *options);

/* For a change that is mostly new files in one directory. */
char *ignored_advise_adding(const json_t *record);
