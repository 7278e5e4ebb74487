/* Collects the change of a run or a thread whose sandbox is up, from outside its supervisor.
 * `postern show`, `diff`, `apply` and `publish` call this, and so does a worker's job. `state` is
 * the path of Postern's state directory, and `id` is the run's. */
#pragma once

#include "model/record.h"
#include "state/approval.h"
#include "state/run_connection.h"

enum {
    RUN_RETRY_MS = 20,                 /* between attempts to reach a supervisor */
    RUN_ANSWER_TIMEOUT_MS = 60 * 1000, /* when to give up those attempts */
};

/* Returns the run's up-to-date record. If its sandbox is up, first collects the change as it is at
 * this moment, has the gate judge it, and saves the record. Sets *lock to the descriptor from
 * record_lock(), which the caller holds while it uses the record. `approvals` lets a person approve
 * a change that needs it, and may be NULL. */
Record *live_change_collect(const char *state, const char *id, const Approvals *approvals,
                            const Observer *observer, int *lock, GError **error);

/* Brings just the change in `record` up to date, as quickly as can be, and does not save it. The
 * caller holds the lock. `connection` is left with the run's secrets. If the supervisor does not
 * answer, the error's code is ERROR_NO_ANSWER. */
bool live_change_refresh(const char *state, Record *record, RunConnection *connection,
                         GError **error);

/* A supervisor does not answer while it starts or shuts down. Call this, without the lock, before
 * you try again. It waits a moment, and recovers the run if its supervisor was killed. Fails once
 * *waited_ms, which starts at 0, is past the time limit. */
bool live_change_wait(const char *state, const char *id, const Observer *observer,
                      unsigned *waited_ms, GError **error);
