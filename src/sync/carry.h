/* Carries the edits that the user has made since a run began into that run, while it lives. This is
 * `postern sync`, and one direction of --live. The run gets what a new run would: no ignored file,
 * and a filtered file in its stored form. change/synced_base.h says what counts as the user's edit,
 * and how the record follows. */
#pragma once

#include "model/record.h"
#include "state/run_connection.h"

#define CARRY_REPLACED_DIR "replaced" /* in runs/ID */

/* Fails, with the reason, if the run is of a kind that must not or cannot get the user's edits. */
bool carry_check_possible(const Record *record, GError **error);

/* Carries the edits in, adds the number of files to *count, and saves the record. What could not be
 * carried is then in its `sync.to_run`. The caller holds the record's lock. The error's code is
 * ERROR_NO_ANSWER if the run is suspended or is ending.
 *
 * `forced` is NULL, or a selection (change/commits/selection.h) in which the user's file replaces
 * the run's, where the two conflict or the run dropped the user's work. The run's file is kept
 * under CARRY_REPLACED_DIR. */
bool carry_edits_in(const char *state, Record *record, const char *const *forced, int *count,
                    GError **error);
