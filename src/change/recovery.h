/* Saves the work of a run whose supervisor died: collects the change from its workspace, has the
 * gate judge it, and completes the record.
 *
 * Every command recovers such runs before it does its own job, but gives each only a few seconds.
 * If a recovery takes longer, fails or is itself killed, it is "deferred": the user is told once,
 * the run's files stay, and from then on only a command that names the run tries again. */
#pragma once

#include "base/json.h"
#include "model/observer.h"
#include "model/record.h"
#include "state/state.h"

/* Recovers the abandoned runs that are not deferred, within a time limit, and reports to
 * `observer`. This forks, so the process must have only one POSIX thread. */
void recovery_sweep(const char *state, const Observer *observer);

/* Recovers run `id` with no time limit, even if it was deferred. Does nothing if the run needs no
 * recovery, or another process is using it. Unless `was_needed` is NULL, it is set to whether
 * recovery was attempted. */
bool recovery_finish(const char *state, const char *id, const Observer *observer, bool *was_needed,
                     GError **error);

/* For a run that ended with its work unchecked, so that its record has an `unchecked_dir`: collects
 * and judges the work once more, and saves the updated record. */
bool recovery_retry(const char *state, Record *record, const Observer *observer, GError **error);

/* Marks the run's recovery as deferred, and tells nobody. This is for a supervisor that cannot save
 * its record, and reports that itself. */
void recovery_defer(const Scratch *scratch);

/* If the disk was full, the stored record of a deferred run still says that it is running. This
 * corrects `record` in memory, so that the run is shown as interrupted. */
void recovery_correct_record(const char *state, Record *record);
