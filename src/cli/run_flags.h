/* Parses the command lines of `postern run`, `postern policy` and `postern thread new` into a
 * RunSpec. The three commands share their options, which are listed in model/run_options.h. */
#pragma once

#include "model/run_spec.h"

/* Fills `spec` from *argv. `form` says which command this is: FORM_RUN, FORM_POLICY or
 * FORM_THREAD. On bad usage, prints the reason and returns false. `spec` must start zeroed, and
 * the caller must clear it even after a failure. */
bool run_flags_parse(char ***argv, RunForm form, RunSpec *spec);
