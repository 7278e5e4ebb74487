/* What other processes do with a thread. run_execute() is its supervisor. */
#pragma once

#include "model/record.h"
#include "state/approval.h"
#include "state/thread_line.h"

enum {
    THREAD_RETRY_MS = 20,
    THREAD_PATIENCE_MS = 60 * 1000, /* for a supervisor that neither answers nor works */
};

/* Takes a live thread's change through the gate as it is now, and returns the record. *lock is the
 * thread's, to be held while the record is used; or -1 if the thread has been stopped. `approvals`
 * may be NULL. */
Record *thread_settle(const char *state, const char *id, const Approvals *approvals,
                      const Observer *observer, int *lock, GError **error);

/* Ends it for good, and returns the record, which has its change set. */
Record *thread_stop(const char *state, const char *id, const Observer *observer, GError **error);
