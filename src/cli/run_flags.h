/* Parses the command line of `postern run`, `postern policy` and `postern thread new`. */
#pragma once

#include "model/run_spec.h"

/* `form` is FORM_RUN, FORM_POLICY or FORM_THREAD. Says what is wrong if it fails. `spec` starts
 * zeroed, and is to be cleared even then. */
bool run_flags_parse(char ***argv, RunForm form, RunSpec *spec);
