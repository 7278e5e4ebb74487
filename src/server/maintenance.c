#include "server/maintenance.h"

#include "base/log.h"
#include "server/github/admission.h"
#include "server/github/worker_tokens.h"
#include "server/runs/queue.h"
#include "server/slack/follow.h"
#include "server/slack/outbox.h"
#include "server/slack/retention.h"

enum {
    POLL_MS = 500,
    EVICT_AFTER_MS = 2000,
    PREVIEW_MS = 5 * 60 * 1000,
    PASS_MS = 60 * 1000,
};

#define DAY_MS (24 * 60 * 60 * INT64_C(1000))

typedef struct {
    Server *server;
    const struct Task *task;
    NetSettings net;
    GThread *thread;
} TaskThread;

/* Takes one run back from a worker whose lease has expired. A worker that never reported may
 * never have received the order, so that attempt does not count. */
static bool reap_lease(TaskThread *self, Db *db)
{
    const json_t *late = db_row(
        db, "SELECT id FROM runs WHERE status = 'running' AND lease_until < now_ms() LIMIT 1");
    json_t *run =
        late ? db_row(db, "SELECT * FROM runs WHERE id = $1 AND lease_until < now_ms() FOR UPDATE",
                      FIELD(late, "id"))
             : NULL;
    if (run) {
        log_event("lease_lost", "{s:O, s:O}", "run", json_object_get(run, "id"), "worker",
                  json_object_get(run, "worker"));
        server_count(self->server, "postern_leases_lost_total");
        queue_reclaim(self->server, db, run,
                      "the run's worker was lost: it stopped answering the server",
                      json_get_integer(run, "reports") > 0);
    }
    return db_commit(db) && late;
}

/* Asks one idle thread to leave its worker, for the sake of a run that has been waiting. If the
 * waiting run's lane (see runs/queue.c) is at its limit, the thread must be in that lane.
 * Otherwise the run lacks only a worker's slot, and any thread will do. A thread whose preview
 * was used recently is not idle. A run that requires more isolation than the thread could not
 * take its place, and so evicts nothing. */
static bool evict_idle_thread(TaskThread *self, Db *db)
{
    const json_t *thread = db_row(
        db,
        "SELECT id FROM runs t WHERE status = 'running' AND kind = 'thread' AND yields = 0 "
        "AND NOT EXISTS (SELECT 1 FROM commands WHERE run = t.id AND status IN ('queued', "
        "'running', 'cancelling')) "
        "AND (SELECT time FROM events WHERE run = t.id AND seq = t.events) < now_ms() - $1 "
        "AND NOT EXISTS (SELECT 1 FROM previews WHERE run = t.id AND used > now_ms() - $3) "
        "AND NOT EXISTS (SELECT 1 FROM runs WHERE status = 'running' AND yields = 1 AND "
        "lane = t.lane) "
        "AND EXISTS (SELECT 1 FROM runs w WHERE status = 'queued' AND due < now_ms() - $1 "
        "AND w.isolation <= t.isolation AND (lane = t.lane OR "
        "lane NOT IN (SELECT lane FROM runs WHERE status = 'running' GROUP BY lane HAVING "
        "count(*) >= $2))) ORDER BY id LIMIT 1",
        NUMBER(EVICT_AFTER_MS), NUMBER(self->server->limits.concurrency), NUMBER(PREVIEW_MS));
    if (thread)
        queue_notify_worker(db, db_row(db, "UPDATE runs SET yields = 1 WHERE id = $1 RETURNING *",
                                       FIELD(thread, "id")));
    db_commit(db);
    return false;
}

static bool admit(TaskThread *self, Db *db)
{
    return admission_take_next(self->server, db);
}

static bool revoke_token(TaskThread *self, Db *db)
{
    return worker_tokens_revoke_next(self->server, db, &self->net);
}

static bool follow_for_slack(TaskThread *self, Db *db)
{
    slack_follow_all(self->server, db);
    return false;
}

static bool send_to_slack(TaskThread *self, Db *db)
{
    return slack_send_next(self->server, db);
}

static bool expire_for_slack(TaskThread *self, Db *db)
{
    return slack_expire_next(self->server, db);
}

#define DELETED "(SELECT id FROM installations WHERE status = 'deleted')"

/* Deletes runs that are past retention, each in its own transaction, so that no webhook waits
 * long for the database. The runs of a deleted installation go even while they are running; the
 * worker then finds that its lease has ended. */
static bool remove_old(TaskThread *self, Db *db)
{
    json_int_t kept_ms = (json_int_t)self->server->limits.retention_ms;
    const json_t *runs = db_rows(db,
                                 "SELECT id FROM runs WHERE ended < now_ms() - $1 UNION ALL "
                                 "SELECT id FROM runs WHERE installation IN " DELETED " LIMIT 20",
                                 NUMBER(kept_ms));
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *run = queue_lock(db, json_get_string(json_array_get(runs, i), "id"));
        queue_stop(db, run, QUEUE_CANCELLED, NULL);
        db_rows(db, "DELETE FROM runs WHERE id = $1", FIELD(run, "id"));
        db_commit(db);
        g_usleep(1000);
    }
    if (json_array_size(runs) > 0)
        return !db_failure(db);
    db_rows(db, "DELETE FROM secrets WHERE (workspace, scope) IN (SELECT workspace, 'repo:' || "
                "name FROM repositories WHERE installation IN " DELETED ")");
    db_rows(db, "DELETE FROM repositories WHERE installation IN " DELETED);
    db_rows(db, "DELETE FROM deliveries WHERE created < now_ms() - $1",
            NUMBER(MAX(kept_ms, 30 * DAY_MS)));
    db_rows(db, "DELETE FROM idempotency WHERE created < now_ms() - $1", NUMBER(DAY_MS));
    db_rows(db, "DELETE FROM audit WHERE time < now_ms() - $1", NUMBER(MAX(kept_ms, 400 * DAY_MS)));
    db_rows(db, "DELETE FROM tokens WHERE expires < now_ms()");
    db_commit(db);
    return false;
}

static const struct Task {
    const char *topic;
    bool (*step)(TaskThread *self, Db *db); /* true if there may be more to do */
    unsigned threads;
    gint64 pause_ms;
} tasks[] = {
    {"leases", reap_lease, 1, POLL_MS},
    {"threads", evict_idle_thread, 1, POLL_MS},
    {TOPIC_ADMISSION, admit, 4, POLL_MS},
    {TOPIC_REVOCATIONS, revoke_token, 4, POLL_MS},
    {"retention", remove_old, 1, PASS_MS},
    {TOPIC_SLACK_FOLLOW, follow_for_slack, 1, POLL_MS},
    {TOPIC_SLACK_OUTBOX, send_to_slack, 2, POLL_MS},
    {"slack_retention", expire_for_slack, 1, PASS_MS},
};

/* Runs one task until the server stops. Revocation goes on to the end of its backlog, so that a
 * stopping server leaves no token alive that it could have revoked. */
static void *work(void *data)
{
    TaskThread *self = data;
    g_autoptr(Listener) listener = notifier_listen(self->server->notifier, self->task->topic);
    g_autoptr(Db) db = db_new(self->server->pool);
    for (bool had_failed = false;; db_reset(db)) {
        bool is_last = server_is_stopping(self->server);
        if (is_last && self->task->step != revoke_token)
            return NULL;
        bool has_more = self->task->step(self, db);
        if (db_failure(db) && !had_failed)
            log_event("database_failed", "{s:s, s:o}", "chore", self->task->topic, "error",
                      json_text(db_failure(db)->message));
        had_failed = db_failure(db) != NULL;
        if (!has_more && is_last)
            return NULL;
        if (!has_more)
            listener_wait(listener, self->task->pause_ms);
    }
}

static void task_thread_free(void *data)
{
    TaskThread *self = data;
    g_thread_join(self->thread);
    net_settings_clear(&self->net);
    g_free(self);
}

GPtrArray *maintenance_start(Server *server)
{
    GPtrArray *maintenance = g_ptr_array_new_with_free_func(task_thread_free);
    for (const struct Task *task = tasks; task < tasks + G_N_ELEMENTS(tasks); task++) {
        for (unsigned i = 0; i < task->threads; i++) {
            TaskThread *self = g_new(TaskThread, 1);
            *self = (TaskThread){server, task};
            /* This cannot fail, since keyring_open() has loaded the same settings. */
            if (task->step == revoke_token)
                net_settings_init(&self->net, server->forge.settings, server->dir, NULL);
            self->thread = g_thread_new(task->topic, work, self);
            g_ptr_array_add(maintenance, self);
        }
    }
    return maintenance;
}

void maintenance_finish(GPtrArray *maintenance)
{
    g_ptr_array_unref(maintenance);
}
