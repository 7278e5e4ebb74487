/* The less obvious columns of the table runs:
 *
 * - lane: the runs that share one concurrency limit, which are those of a GitHub App
 *   installation, or else of a team workspace.
 * - fence: how many times the run has been leased.
 * - checkpoint: how many times a worker has stored the run's change set.
 * - dedupe: a unique key that keeps the same work from being queued twice.
 * - poked, yields: the worker has news to fetch; the thread is to give up its worker.
 * - wrote: the run was given a token that can write to GitHub.
 *
 * The table loans holds the workers' GitHub tokens (server/github/worker_tokens.h). */
#include "server/runs/queue.h"

#include "base/log.h"
#include "server/http/call.h"
#include "server/runs/events.h"

json_t *queue_lock(Db *db, const char *id)
{
    return db_row(db, "SELECT * FROM runs WHERE id = $1 FOR UPDATE", TEXT(id));
}

void queue_set_status(Db *db, json_t *run, QueueStatus status, const char *reason)
{
    QueueStatus from = queue_status_of(run);
    if (!queue_status_may_change(from, status)) {
        db_fail(db, "a bug in Postern: the status of run %s may not change from \"%s\" to \"%s\"",
                json_get_text(run, "id"), queue_status_name(from), queue_status_name(status));
        return;
    }
    json_object_set_new(run, "status", json_string(queue_status_name(status)));
    json_object_set_new(run, "reason", reason ? json_text(reason) : json_null());
    db_rows(db, "UPDATE runs SET status = $2, reason = $3 WHERE id = $1", FIELD(run, "id"),
            FIELD(run, "status"), FIELD(run, "reason"));
    events_add(db, run, "status", call_pick(run, "status reason exit_code attempts"));
    if (status != QUEUE_RUNNING)
        db_notify(db, TOPIC_QUEUE);
}

static const char *find_next(const Server *server, Db *db, IsolationKind offered)
{
    return json_get_string(
        db_row(
            db,
            "SELECT id FROM runs r WHERE status = 'queued' AND due <= now_ms() AND lane NOT IN "
            "(SELECT lane FROM runs WHERE status = 'running' GROUP BY lane HAVING count(*) >= $1) "
            "AND NOT EXISTS (SELECT 1 FROM loans WHERE run = r.id AND writes = 1) "
            "AND isolation <= $2 ORDER BY id LIMIT 1",
            NUMBER(server->limits.concurrency), NUMBER(isolation_rank(offered))),
        "id");
}

/* Only a claim makes a run running, and claims hold one lock in turn, so the concurrency limit
 * is exact. */
json_t *queue_claim(Server *server, Db *db, const char *worker, IsolationKind offered,
                    const char *lease_hash)
{
    if (!find_next(server, db, offered))
        return NULL;
    db_lock(db, TOPIC_QUEUE);
    json_t *run = NULL;
    for (const char *id; !run && (id = find_next(server, db, offered));)
        run = db_row(db,
                     "UPDATE runs SET worker = $2, lease = $3, lease_until = now_ms() + $4, fence "
                     "= fence + 1, "
                     "attempts = attempts + 1, reports = 0, poked = 0, yields = 0, started = "
                     "coalesce(started, "
                     "now_ms()) "
                     "WHERE id = $1 AND status = 'queued' RETURNING *",
                     TEXT(id), TEXT(worker), TEXT(lease_hash), NUMBER(server->limits.lease_ms));
    if (run)
        queue_set_status(db, run, QUEUE_RUNNING, NULL);
    return run;
}

void queue_notify_worker(Db *db, const json_t *run)
{
    if (queue_status_of(run) != QUEUE_RUNNING)
        return;
    db_rows(db, "UPDATE runs SET poked = 1 WHERE id = $1", FIELD(run, "id"));
    db_notify(db, json_get_string(run, "worker"));
}

void queue_set_command(Db *db, json_t *run, const json_t *command, CommandStatus status,
                       const json_t *exit_code)
{
    CommandStatus from = command_status_of(command);
    if (!command_status_may_change(from, status)) {
        db_fail(db, "a bug in Postern: a command of run %s may not change from \"%s\" to \"%s\"",
                json_get_text(run, "id"), command_status_name(from), command_status_name(status));
        return;
    }
    json_t *row =
        db_row(db,
               "UPDATE commands SET status = $3, exit_code = $4 WHERE run = $1 AND number = $2 "
               "RETURNING number, status, exit_code",
               FIELD(run, "id"), FIELD(command, "number"), TEXT(command_status_name(status)),
               (DbValue){DB_VALUE, exit_code});
    if (row)
        events_add(db, run, "command", json_incref(row));
}

static void drop_commands(Db *db, json_t *run, CommandStatus from, CommandStatus to)
{
    const json_t *rows =
        run_kind_of(run) == KIND_THREAD
            ? db_rows(db,
                      "SELECT number, status FROM commands WHERE run = $1 AND status = $2 "
                      "ORDER BY number",
                      FIELD(run, "id"), TEXT(command_status_name(from)))
            : NULL;
    for (size_t i = 0; i < json_array_size(rows); i++)
        queue_set_command(db, run, json_array_get(rows, i), to, NULL);
}

void queue_revoke_tokens(Db *db, const json_t *run)
{
    if (db_row(db, "UPDATE loans SET due = 0 WHERE run = $1 AND due IS NULL RETURNING id",
               FIELD(run, "id")))
        db_notify(db, TOPIC_REVOCATIONS);
}

QueueStatus queue_pending_stop(const json_t *run)
{
    return queue_status_named(json_get_string(run, "stop"));
}

/* A command that had started is never started again. */
static void end_lease(Db *db, json_t *run)
{
    if (queue_status_of(run) != QUEUE_RUNNING)
        return;
    db_rows(db, "UPDATE runs SET lease = NULL, lease_until = NULL, worker = NULL WHERE id = $1",
            FIELD(run, "id"));
    db_rows(db, "UPDATE approvals SET outcome = 'withdrawn' WHERE run = $1 AND outcome IS NULL",
            FIELD(run, "id"));
    db_rows(db, "DELETE FROM files WHERE run = $1 AND version = 0", FIELD(run, "id"));
    db_notify(db, json_get_string(run, "worker"));
    queue_revoke_tokens(db, run);
    drop_commands(db, run, COMMAND_RUNNING, COMMAND_LOST);
    drop_commands(db, run, COMMAND_CANCELLING, COMMAND_CANCELLED);
}

/* A finished review and any run for a comment keep their dedupe key, so that they are never
 * repeated. Other runs give up the key, and may be requested again. */
void queue_end(Db *db, json_t *run, QueueStatus status, const char *reason)
{
    bool is_spent = run_kind_of(run) == KIND_COMMENT ||
                    (run_kind_of(run) == KIND_REVIEW && status == QUEUE_FINISHED && !reason);
    end_lease(db, run);
    drop_commands(db, run, COMMAND_QUEUED, COMMAND_CANCELLED);
    json_object_update(
        run,
        db_row(db, "UPDATE runs SET ended = now_ms(), dedupe = $2 WHERE id = $1 RETURNING ended",
               FIELD(run, "id"), TEXT(is_spent ? json_get_string(run, "dedupe") : NULL)));
    queue_set_status(db, run, status, reason);
    log_event("run_ended", "{s:O, s:O, s:O}", "run", json_object_get(run, "id"), "kind",
              json_object_get(run, "kind"), "status", json_object_get(run, "status"));
}

void queue_stop(Db *db, json_t *run, QueueStatus status, const char *reason)
{
    QueueStatus stop = queue_pending_stop(run);
    if (!run || json_object_get(run, "ended") || (stop != QUEUE_NONE && stop != QUEUE_FINISHED))
        return;
    if (queue_status_of(run) != QUEUE_RUNNING) {
        queue_end(db, run, status, reason);
        return;
    }
    json_object_del(run, "dedupe");
    json_object_update(run,
                       db_row(db,
                              "UPDATE runs SET stop = $2, reason = $3, dedupe = NULL WHERE id "
                              "= $1 RETURNING stop, reason",
                              FIELD(run, "id"), TEXT(queue_status_name(status)), TEXT(reason)));
    queue_revoke_tokens(db, run);
    queue_notify_worker(db, run);
}

void queue_stop_all(Db *db, const json_t *rows, QueueStatus status, const char *reason)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        queue_stop(db, queue_lock(db, json_get_string(json_array_get(rows, i), "id")), status,
                   reason);
}

static void schedule(const Server *server, Db *db, json_t *run, json_int_t attempts, bool waits)
{
    uint64_t wait_ms = waits ? server->limits.backoff_ms << 2 * (MAX(attempts, 1) - 1) : 0;
    json_object_set_new(run, "attempts", json_integer(attempts));
    db_rows(db, "UPDATE runs SET attempts = $2, due = now_ms() + $3 WHERE id = $1",
            FIELD(run, "id"), NUMBER(attempts), NUMBER(wait_ms));
}

void queue_reclaim(Server *server, Db *db, json_t *run, const char *reason, bool counts)
{
    json_int_t attempts = json_get_integer(run, "attempts") - !counts;
    bool has_checkpoint = json_get_integer(run, "checkpoint") > 0;
    g_autofree char *why_stopped = g_strdup(json_get_string(run, "reason"));
    if (queue_pending_stop(run) != QUEUE_NONE) {
        queue_end(db, run, queue_pending_stop(run), why_stopped);
    } else if (run_kind_of(run) == KIND_THREAD && has_checkpoint &&
               (attempts >= QUEUE_ATTEMPTS_MAX ||
                !db_row(db,
                        "SELECT number FROM commands WHERE run = $1 AND status = 'queued' LIMIT 1",
                        FIELD(run, "id")))) {
        end_lease(db, run);
        drop_commands(db, run, COMMAND_QUEUED, COMMAND_LOST);
        schedule(server, db, run, 0, false);
        queue_set_status(db, run, QUEUE_IDLE, reason);
    } else if (json_get_integer(run, "wrote") && !has_checkpoint) {
        g_autofree char *why = g_strconcat(
            reason, "; the run is not tried again, since it may have written to GitHub", NULL);
        queue_end(db, run, QUEUE_FAILED, why);
    } else if (attempts >= QUEUE_ATTEMPTS_MAX) {
        queue_end(db, run, QUEUE_FAILED, reason);
    } else {
        end_lease(db, run);
        schedule(server, db, run, attempts, counts);
        queue_set_status(db, run, QUEUE_QUEUED, reason);
    }
}

void queue_defer(Server *server, Db *db, json_t *run, const char *reason)
{
    json_int_t attempts = json_get_integer(run, "attempts") + 1;
    schedule(server, db, run, attempts, true);
    if (attempts >= QUEUE_ATTEMPTS_MAX)
        queue_end(db, run, QUEUE_FAILED, reason);
    else
        queue_set_status(db, run, QUEUE_ADMITTING, reason);
}
