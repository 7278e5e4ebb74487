/* Stores and loads a run's record, which is runs/ID/record.json in the state directory. */
#pragma once

#include "model/record_facts.h"

/* Replaces the file in one step. If the record names any commit that the run made, the file is also
 * synced to disk before this returns. */
bool record_save(const char *state, const Record *record, GError **error);

/* Waits for the lock that a process must hold to collect the change of a run that has not ended, or
 * to write its record. A run with several repositories has one lock, under its own `id`. Returns a
 * descriptor, which the caller closes to unlock; or -1 if the run never started. */
int record_lock(const char *state, const char *id, GError **error);

/* Reads the record of run `id`. The error has the code ENOENT if the run has no record. */
Record *record_load(const char *state, const char *id, GError **error);

/* Takes the run's lock into *lock, and then reads the record. `id` may be that of a further
 * repository of a run. */
Record *record_load_locked(const char *state, const char *id, int *lock, GError **error);

/* Sets the record's `publication` and `approvals` from the run's ledger (ledger.h) and approval
 * files (approval.h), if it has any. record_load() does this itself. */
void record_add_ledger_and_approvals(const char *state, Record *record);

/* Sets `network`, `usage` and a thread's `awake_ms` from the run's tally (tally_file.h). */
void record_add_network(const char *state, Record *record);
