/* Operations on a thread from outside its supervisor: collecting its change while it is up, and
 * stopping it. The command line and a worker's job call them. The supervisor itself is
 * run_execute() in run/run.h, and state/thread_files.h describes a thread's statuses and its lock.
 * `state` is the path of Postern's state directory, and `id` is the thread's. */
#pragma once

#include "model/record.h"
#include "state/approval.h"
#include "state/thread_connection.h"

enum {
    THREAD_RETRY_MS = 20,                 /* between attempts to reach a thread's supervisor */
    THREAD_ANSWER_TIMEOUT_MS = 60 * 1000, /* when to give up those attempts */
};

/* Returns the thread's up-to-date record. If its sandbox is up, first collects the change as it is
 * at this moment, has the gate judge it, and saves the record. Sets *lock to the descriptor of the
 * thread's lock, which the caller holds while it uses the record; or to -1 if the thread has been
 * stopped. `approvals` lets a person approve a change that needs it, and may be NULL. */
Record *thread_collect_change(const char *state, const char *id, const Approvals *approvals,
                              const Observer *observer, int *lock, GError **error);

/* Ends the thread for good: shuts its sandbox down and removes its workspace. Returns the final
 * record; the change set stays stored. Stopping a thread that has already ended is no error. */
Record *thread_stop(const char *state, const char *id, const Observer *observer, GError **error);
