/* The status of a run on a server, and the changes of status that are allowed. The server stores
 * the status by name and gives it in its API, where workers and clients read it.
 *
 *     admitting ──▶ queued ──▶ running ──▶ finished, failed, cancelled, superseded
 *         │           ▲ ▲        │ │
 *         ▼           │ └────────┘ ▼
 *      rejected       └────────── idle (only a thread)
 *
 * The diagram shows the usual paths. A new run starts as admitting, queued or rejected, and a run
 * that is waiting can be stopped without running. queue_status.c has the full table. */
#pragma once

#include "base/json.h"

/* The final statuses come last, from QUEUE_FINISHED on. */
typedef enum {
    QUEUE_NONE,       /* a run that is being stored, or a name that is not known */
    QUEUE_ADMITTING,  /* the server is asking GitHub whether the run may start */
    QUEUE_QUEUED,     /* the run waits for a worker */
    QUEUE_RUNNING,    /* one worker holds the run's lease */
    QUEUE_IDLE,       /* a thread has left its worker, and waits for its next command */
    QUEUE_FINISHED,   /* the run has ended, with any exit code; or the thread was stopped */
    QUEUE_FAILED,     /* Postern could not carry out the run, or could not publish it */
    QUEUE_CANCELLED,  /* by a member, or because its repository or creator was removed */
    QUEUE_SUPERSEDED, /* a newer review of the same pull request took this review's place */
    QUEUE_REJECTED,   /* a request from GitHub was not allowed to run */
} QueueStatus;

const char *queue_status_name(QueueStatus status);

/* Returns QUEUE_NONE if `name` is NULL or names no status. */
QueueStatus queue_status_named(const char *name);

/* Reads the "status" of a run's database row or API object. `run` may be NULL. */
QueueStatus queue_status_of(const json_t *run);

/* Whether a run with this status has ended, so that its status never changes again. */
bool queue_status_is_final(QueueStatus status);

bool queue_status_may_change(QueueStatus from, QueueStatus to);
