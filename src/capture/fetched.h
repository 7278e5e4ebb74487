/* The part of postern-capture that reports which commits under the run's work came from the origin,
 * as after `git pull`. Such commits do not count as the run's work. The run could have written
 * anything in its remote-tracking refs, so the supervisor confirms each with the origin. */
#pragma once

#include "capture/result.h"

/* Adds a "fetched" line to the report for each such commit. `results` is an array of Result, and
 * includes the run's change. */
void fetched_report(const Context *context, const GPtrArray *results);
