/* Stores and loads a run's tally (edge/tally.h), which is runs/ID/tally.jsonl in the state
 * directory. */
#pragma once

#include "edge/tally.h"
#include "model/record.h"

/* Fills in the zeroed *tally with what the run of `record` has used. If the run has no tally, as
 * when an earlier Postern started it, the totals come from its record and its decision log. */
void tally_file_load(const char *state, const Record *record, Tally *tally);

/* Replaces the tally of run `id`. Returns a descriptor with which to update it, or -1. */
int tally_file_create(const char *state, const char *id, const Tally *tally, GError **error);
