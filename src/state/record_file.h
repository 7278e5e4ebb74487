/* Stores and loads a run's record, which is runs/ID/record.json in the state directory. */
#pragma once

#include "model/record_facts.h"

/* Replaces the file in one step. If the record names any commit of the run, it is on disk on
 * return. */
bool record_save(const char *state, const Record *record, GError **error);

/* The error has the code ENOENT if the run has no record. */
Record *record_load(const char *state, const char *id, GError **error);

/* Sets `publication` and `approvals` from the files that hold them, if the run has those files.
 * record_load() has done so already. */
void record_add_outside(const char *state, Record *record);

/* Sets `network` from the edge's log of decisions, for a run whose edge has not reported. */
void record_add_network(const char *state, Record *record);
