/* Keeping the work of a run whose supervisor is gone.
 *
 * Every command recovers such runs in passing, but gives each only a moment. A run whose recovery
 * takes longer, fails or is cut off is set aside: that is said once, its files stay, and from then
 * on only a command that names the run tries again. */
#pragma once

#include "base/json.h"
#include "model/observer.h"
#include "model/record.h"
#include "state/state.h"

/* In passing. The caller must have no other thread. */
void recovery_sweep(const char *state, const Observer *observer);

/* Recovers one run, however long that takes, if it needs that and nobody is using it. *was_needed,
 * which may be NULL, says whether it did. */
bool recovery_finish(const char *state, const char *id, const Observer *observer, bool *was_needed,
                     GError **error);

/* Captures and judges a run's "kept_files" once more, and updates its record. */
bool recovery_retry(const char *state, Record *record, const Observer *observer, GError **error);

/* For a supervisor that cannot save its record, and says so itself. */
void recovery_set_aside(const Scratch *scratch);

/* On a full disk, the stored record of a run that is set aside still says that it is running. This
 * corrects the one in memory. */
void recovery_correct_record(const char *state, Record *record);
