/* What `postern resume` shares with `postern run`. */
#pragma once

#include "model/record.h"
#include "model/run_spec.h"

/* Carries out the run, prints its summary, and returns the exit status. `chosen` is the run to
 * follow up; if it is NULL, `spec` decides (run/plan/continuation.h). */
int run_and_report(const RunSpec *spec, const Record *chosen);
