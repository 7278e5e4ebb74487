/* Copies the images and videos of a run's artifact folder to runs/ID/artifacts. The folder is the
 * run's own, and may be changing. */
#pragma once

#include "base/json.h"
#include "model/record.h"
#include "state/state.h"

#define ARTIFACTS_DIR "artifacts" /* in the run's disk, and in what it leaves */

/* Adds to the record's "artifacts", each with its "name", "type", "bytes" and a "stamp" that
 * changes with it. Sets "artifacts_left_out", each with its "name" and "reason". `secrets` may be
 * NULL. */
void artifacts_collect(const char *state, const Scratch *scratch, const GPtrArray *secrets,
                       Record *record);
