/* Artifacts are the images and videos that a run puts in its artifact folder for people to look at.
 * This module copies them to runs/ID/artifacts, where they outlast the sandbox. The folder is
 * untrusted, and the run may still be writing to it. */
#pragma once

#include "base/json.h"
#include "model/record.h"
#include "state/state.h"

/* The name of both the run's folder, under SCRATCH_DISK, and the directory in runs/ID. */
#define ARTIFACTS_DIR "artifacts"

/* Copies each artifact that is new or has changed since the last call, and lists it in the record's
 * `artifacts`. Replaces the record's `artifacts_left_out` with the files that were not copied, and
 * why. The values of `secrets`, a list of Secret or NULL, are hidden in file names. */
void artifacts_collect(const char *state, const Scratch *scratch, const GPtrArray *secrets,
                       Record *record);
