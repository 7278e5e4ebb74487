/* The server's queue of runs, which is the table runs. Every change of a run's status is made
 * here; model/queue_status.h has the diagram of statuses.
 *
 * A running run is leased to one worker. Everything that the worker sends carries the lease,
 * which is checked in the same transaction, so a worker is ignored once its lease has ended. The
 * GitHub tokens that the worker was given are then revoked, and the run is not leased again
 * until every one that can write has been revoked or has expired.
 *
 * A `run` parameter is a row from queue_lock(), which the function updates along with the
 * database. A `reason` is shown to users, and may be NULL. No function commits. */
#pragma once

#include "model/command_status.h"
#include "model/queue_status.h"
#include "model/run_kind.h"
#include "policy/config/isolation.h"
#include "server/server.h"

enum {
    QUEUE_ATTEMPTS_MAX = 3 /* how often a run is tried before it fails */
};

/* Locks a run until the end of the transaction, and returns its row, or NULL if there is no such
 * run. */
json_t *queue_lock(Db *db, const char *id);

/* Leases a run to the worker whose id is `worker`, and returns its row, or NULL if no run is
 * ready. The run is the oldest that is due, requires no more isolation than `offered`, and fits
 * within the concurrency limit. `lease_hash` is the hash of the lease's secret token. */
json_t *queue_claim(Server *server, Db *db, const char *worker, IsolationKind offered,
                    const char *lease_hash);

/* Changes the run's status, and adds an event. This is the only function that writes the status.
 * If queue_status_may_change() forbids the change, the transaction fails. For a final status,
 * call queue_end() instead. */
void queue_set_status(Db *db, json_t *run, QueueStatus status, const char *reason);

/* Ends the run now with the final `status`: ends its lease, and cancels its waiting commands. */
void queue_end(Db *db, json_t *run, QueueStatus status, const char *reason);

/* Stops the run with the final `status`. A run that is not running ends at once. A running one
 * ends when its worker has stopped it or its lease expires. Does nothing if `run` is NULL or has
 * ended. */
void queue_stop(Db *db, json_t *run, QueueStatus status, const char *reason);

/* Locks each run whose "id" is in `rows`, and calls queue_stop() on it. */
void queue_stop_all(Db *db, const json_t *rows, QueueStatus status, const char *reason);

/* Takes a running run away from its worker. The run goes back to the queue if it may be tried
 * again, and otherwise ends; a thread with saved work and nothing to do becomes idle. `counts`
 * says whether this attempt counts towards QUEUE_ATTEMPTS_MAX. */
void queue_reclaim(Server *server, Db *db, json_t *run, const char *reason, bool counts);

/* Schedules another try for a run that is "admitting", after GitHub has not answered. Fails the
 * run after QUEUE_ATTEMPTS_MAX tries. */
void queue_defer(Server *server, Db *db, json_t *run, const char *reason);

/* Marks every GitHub token that the run's worker was given, to be revoked in the background. */
void queue_revoke_tokens(Db *db, const json_t *run);

/* The status that queue_stop() has asked a running run to end with, or QUEUE_NONE. */
QueueStatus queue_pending_stop(const json_t *run);

/* Tells the run's worker to fetch news, such as a new command. Does nothing unless the run is
 * running. */
void queue_notify_worker(Db *db, const json_t *run);

/* Changes the status of one of a thread's commands, and adds an event. `command` is a row with
 * the command's "number" and current "status", and `exit_code` may be NULL. If
 * command_status_may_change() forbids the change, the transaction fails. */
void queue_set_command(Db *db, json_t *run, const json_t *command, CommandStatus status,
                       const json_t *exit_code);
