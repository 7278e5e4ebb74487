/* Finds the run that a person means by the RUN argument of a command. */
#pragma once

#include "base/error.h"

/* Returns the run's id. `word` is an id, the start of exactly one id, or "last". "last" is the
 * newest run, but passes over the runs of other repositories if the current repository has any. */
char *run_lookup(const char *state, const char *word, GError **error);
