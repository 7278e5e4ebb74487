/* A run's way through the queue:
 *
 *     admitting ──▶ queued ──▶ running ──▶ finished, failed, cancelled, superseded
 *         │           ▲ ▲        │ │
 *         ▼           │ └────────┘ ▼
 *      rejected       └────────── idle (a thread)
 *
 * A running one is leased to one worker. Whatever that worker sends bears the lease, which is
 * checked in the same transaction, so it is not heard once the lease has ended. The tokens that it
 * was lent are then revoked, and the run is not leased again until those that write are dead.
 *
 * Each function takes a row from queue_lock(), and keeps it up to date. */
#pragma once

#include "model/command_status.h"
#include "model/queue_status.h"
#include "model/run_kind.h"
#include "policy/config/isolation.h"
#include "server/server.h"

enum {
    QUEUE_ATTEMPTS_MAX = 3
};

/* NULL if it is gone. */
json_t *queue_lock(Db *db, const char *id);

/* The oldest that is due, within its cap and content with the isolation that is `offered`, now
 * leased to `worker`; or NULL. It is not committed. */
json_t *queue_claim(Server *server, Db *db, const char *worker, IsolationKind offered,
                    const char *lease_hash);

/* `reason` may be NULL. */
void queue_set_status(Db *db, json_t *run, QueueStatus status, const char *reason);
void queue_end(Db *db, json_t *run, QueueStatus status, const char *reason);

/* Ends it, or has its worker do so. Nothing happens to one that has ended. */
void queue_stop(Db *db, json_t *run, QueueStatus status, const char *reason);

/* The same for each "id" of `rows`. */
void queue_stop_all(Db *db, const json_t *rows, QueueStatus status, const char *reason);

/* Takes it from its worker, for another attempt if it may have one. */
void queue_reclaim(Server *server, Db *db, json_t *run, const char *reason, bool counts);

/* For one that is being admitted, when GitHub has not answered. */
void queue_defer(Server *server, Db *db, json_t *run, const char *reason);

void queue_revoke_tokens(Db *db, const json_t *run);

QueueStatus queue_pending_stop(const json_t *run);

/* Tells its worker, if it has one, that there is news. */
void queue_notify_worker(Db *db, const json_t *run);

/* Sets the status of one of a thread's commands. `exit_code` may be NULL. */
void queue_set_command(Db *db, json_t *run, const json_t *command, CommandStatus status,
                       const json_t *exit_code);
