#include "server/runs/queue.h"

#include "base/log.h"
#include "server/github/worker_tokens.h"
#include "server/http/call.h"
#include "server/runs/events.h"

json_t *queue_lock(Db *db, const char *id)
{
    return db_row(db, "SELECT * FROM runs WHERE id = $1 FOR UPDATE", TEXT(id));
}

void queue_set_status(Db *db, json_t *run, const char *status, const char *reason)
{
    json_object_set_new(run, "status", json_string(status));
    json_object_set_new(run, "reason", reason ? json_text(reason) : json_null());
    db_rows(db, "UPDATE runs SET status = $2, reason = $3 WHERE id = $1", FIELD(run, "id"),
            FIELD(run, "status"), FIELD(run, "reason"));
    events_add(db, run, "status", call_pick(run, "status reason exit_code attempts"));
    if (!json_member_is(run, "status", "running"))
        db_ring(db, QUEUE_TOPIC);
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
            NUMBER(server->limits.concurrency), NUMBER(offered)),
        "id");
}

/* Only a claim adds to what is running, and claims take turns. So the cap is exact. */
json_t *queue_claim(Server *server, Db *db, const char *worker, IsolationKind offered,
                    const char *lease_hash)
{
    if (!find_next(server, db, offered))
        return NULL;
    db_lock(db, QUEUE_TOPIC);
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
        queue_set_status(db, run, "running", NULL);
    return run;
}

void queue_poke(Db *db, const json_t *run)
{
    if (!json_member_is(run, "status", "running"))
        return;
    db_rows(db, "UPDATE runs SET poked = 1 WHERE id = $1", FIELD(run, "id"));
    db_ring(db, json_get_string(run, "worker"));
}

void queue_set_command(Db *db, json_t *run, json_int_t number, const char *status,
                       const json_t *exit_code)
{
    json_t *row =
        db_row(db,
               "UPDATE commands SET status = $3, exit_code = $4 WHERE run = $1 AND number = $2 "
               "RETURNING number, status, exit_code",
               FIELD(run, "id"), NUMBER(number), TEXT(status), (DbValue){DB_VALUE, exit_code});
    if (row)
        events_add(db, run, "command", json_incref(row));
}

static void drop_commands(Db *db, json_t *run, const char *from, const char *to)
{
    const json_t *rows =
        json_member_is(run, "kind", "thread")
            ? db_rows(db,
                      "SELECT number FROM commands WHERE run = $1 AND status = $2 ORDER BY number",
                      FIELD(run, "id"), TEXT(from))
            : NULL;
    for (size_t i = 0; i < json_array_size(rows); i++)
        queue_set_command(db, run, json_get_integer(json_array_get(rows, i), "number"), to, NULL);
}

/* A command that had started is never started again. */
static void end_lease(Db *db, json_t *run)
{
    if (!json_member_is(run, "status", "running"))
        return;
    db_rows(db, "UPDATE runs SET lease = NULL, lease_until = NULL, worker = NULL WHERE id = $1",
            FIELD(run, "id"));
    db_rows(db, "UPDATE approvals SET outcome = 'withdrawn' WHERE run = $1 AND outcome IS NULL",
            FIELD(run, "id"));
    db_rows(db, "DELETE FROM files WHERE run = $1 AND version = 0", FIELD(run, "id"));
    db_ring(db, json_get_string(run, "worker"));
    loans_call_in(db, run);
    drop_commands(db, run, "running", "lost");
    drop_commands(db, run, "cancelling", "cancelled");
}

/* What was reviewed or answered is not done again. All else may be asked for anew. */
void queue_end(Db *db, json_t *run, const char *status, const char *reason)
{
    bool is_spent =
        json_member_is(run, "kind", "comment") ||
        (json_member_is(run, "kind", "review") && g_str_equal(status, "finished") && !reason);
    end_lease(db, run);
    drop_commands(db, run, "queued", "cancelled");
    json_object_update(
        run,
        db_row(db, "UPDATE runs SET ended = now_ms(), dedupe = $2 WHERE id = $1 RETURNING ended",
               FIELD(run, "id"), TEXT(is_spent ? json_get_string(run, "dedupe") : NULL)));
    queue_set_status(db, run, status, reason);
    log_event("run_ended", "{s:O, s:O, s:O}", "run", json_object_get(run, "id"), "kind",
              json_object_get(run, "kind"), "status", json_object_get(run, "status"));
}

void queue_stop(Db *db, json_t *run, const char *status, const char *reason)
{
    if (!run || json_object_get(run, "ended") ||
        (json_get_string(run, "stop") && !json_member_is(run, "stop", "finished")))
        return;
    if (!json_member_is(run, "status", "running")) {
        queue_end(db, run, status, reason);
        return;
    }
    json_object_del(run, "dedupe");
    json_object_update(run, db_row(db,
                                   "UPDATE runs SET stop = $2, reason = $3, dedupe = NULL WHERE id "
                                   "= $1 RETURNING stop, reason",
                                   FIELD(run, "id"), TEXT(status), TEXT(reason)));
    loans_call_in(db, run);
    queue_poke(db, run);
}

void queue_stop_all(Db *db, const json_t *rows, const char *status, const char *reason)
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

void queue_give_back(Server *server, Db *db, json_t *run, const char *reason, bool counts)
{
    json_int_t attempts = json_get_integer(run, "attempts") - !counts;
    bool has_checkpoint = json_get_integer(run, "checkpoint") > 0;
    g_autofree char *why_stopped = g_strdup(json_get_string(run, "reason"));
    if (json_get_string(run, "stop")) {
        queue_end(db, run, json_get_string(run, "stop"), why_stopped);
    } else if (json_member_is(run, "kind", "thread") && has_checkpoint &&
               (attempts >= QUEUE_ATTEMPTS ||
                !db_row(db,
                        "SELECT number FROM commands WHERE run = $1 AND status = 'queued' LIMIT 1",
                        FIELD(run, "id")))) {
        end_lease(db, run);
        drop_commands(db, run, "queued", "lost");
        schedule(server, db, run, 0, false);
        queue_set_status(db, run, "idle", reason);
    } else if (json_get_integer(run, "wrote") && !has_checkpoint) {
        g_autofree char *why =
            g_strconcat(reason, "; it is not run again, since it may have written to GitHub", NULL);
        queue_end(db, run, "failed", why);
    } else if (attempts >= QUEUE_ATTEMPTS) {
        queue_end(db, run, "failed", reason);
    } else {
        end_lease(db, run);
        schedule(server, db, run, attempts, counts);
        queue_set_status(db, run, "queued", reason);
    }
}

void queue_defer(Server *server, Db *db, json_t *run, const char *reason)
{
    json_int_t attempts = json_get_integer(run, "attempts") + 1;
    schedule(server, db, run, attempts, true);
    if (attempts >= QUEUE_ATTEMPTS)
        queue_end(db, run, "failed", reason);
    else
        queue_set_status(db, run, "admitting", reason);
}
