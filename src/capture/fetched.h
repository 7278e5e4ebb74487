/* Which commits under a run's results came from the origin. The run could have written anything in
 * its remote-tracking refs, so these are claims, and the supervisor checks them with the origin. */
#pragma once

#include "capture/result.h"

/* `results` is of Result, and includes the change. */
void fetched_report(const Context *context, const GPtrArray *results);
