/* The status in a run's record, which says what became of its supervisor. (The place of a run in a
 * server's queue is another status: see queue_status.h.)
 *
 *     running ──▶ finished, failed, interrupted
 *       ▲  │
 *       │  ▼
 *       idle ──▶ finished          threads only */
#pragma once

#include "base/names.h"

#include <stdbool.h>

typedef enum {
    STATUS_NONE,
    STATUS_RUNNING,
    STATUS_IDLE,        /* a thread with no sandbox at present; its next command wakes it */
    STATUS_FINISHED,    /* the command ended, with any exit code; or the thread was stopped */
    STATUS_FAILED,      /* Postern itself failed */
    STATUS_INTERRUPTED, /* the supervisor was killed, and a later command recovered the run */
} RunStatus;

extern const Names run_status_names;

const char *run_status_name(RunStatus status);

/* Whether the diagram above has an arrow from `from` to `to`. */
bool run_status_may_change(RunStatus from, RunStatus to);
