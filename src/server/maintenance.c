#include "server/maintenance.h"

#include "base/log.h"
#include "server/github/admission.h"
#include "server/github/worker_tokens.h"
#include "server/runs/queue.h"
#include "server/slack/follow.h"
#include "server/slack/outbox.h"
#include "server/slack/retention.h"

enum {
    LOOK_MS = 500,
    PATIENCE_MS = 2000,
    PREVIEW_MS = 5 * 60 * 1000,
    PASS_MS = 60 * 1000,
};

#define DAY_MS (24 * 60 * 60 * INT64_C(1000))

typedef struct {
    Server *server;
    const struct Duty *duty;
    NetSettings net;
    GThread *thread;
} Chore;

/* A worker that never spoke may never have had the order, so that attempt does not count. */
static bool reap_lease(Chore *chore, Db *db)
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
        server_count(chore->server, "postern_leases_lost_total");
        queue_give_back(chore->server, db, run, "its worker was lost",
                        json_get_integer(run, "reports") > 0);
    }
    return db_commit(db) && late;
}

/* A thread that does nothing gives way to a run that has waited: one of its own lane, if that is
 * full, and otherwise any, since then it is a worker's slot that is lacking. One whose preview
 * has been used of late is doing something. A run that demands more isolation than the thread has
 * could not take its place. */
static bool make_way(Chore *chore, Db *db)
{
    const json_t *thread =
        db_row(db,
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
               NUMBER(PATIENCE_MS), NUMBER(chore->server->limits.concurrency), NUMBER(PREVIEW_MS));
    if (thread)
        queue_poke(db, db_row(db, "UPDATE runs SET yields = 1 WHERE id = $1 RETURNING *",
                              FIELD(thread, "id")));
    db_commit(db);
    return false;
}

static bool admit(Chore *chore, Db *db)
{
    return admission_take_next(chore->server, db);
}

static bool revoke_loan(Chore *chore, Db *db)
{
    return loans_revoke_next(chore->server, db, &chore->net);
}

static bool follow_for_slack(Chore *chore, Db *db)
{
    slack_follow_all(chore->server, db);
    return false;
}

static bool send_to_slack(Chore *chore, Db *db)
{
    return slack_send_next(chore->server, db);
}

static bool expire_for_slack(Chore *chore, Db *db)
{
    return slack_expire_next(chore->server, db);
}

#define DELETED "(SELECT id FROM installations WHERE status = 'deleted')"

/* One at a time, so that no delivery waits long for the database. A deleted installation's runs
 * go even if a worker has one, which then finds its lease ended. */
static bool remove_old(Chore *chore, Db *db)
{
    json_int_t kept_ms = (json_int_t)chore->server->limits.retention_ms;
    const json_t *runs = db_rows(db,
                                 "SELECT id FROM runs WHERE ended < now_ms() - $1 UNION ALL "
                                 "SELECT id FROM runs WHERE installation IN " DELETED " LIMIT 20",
                                 NUMBER(kept_ms));
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *run = queue_lock(db, json_get_string(json_array_get(runs, i), "id"));
        queue_stop(db, run, "cancelled", NULL);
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

static const struct Duty {
    const char *topic;
    bool (*step)(Chore *chore, Db *db); /* true if there may be more to do */
    unsigned threads;
    gint64 pause_ms;
} duties[] = {
    {"leases", reap_lease, 1, LOOK_MS},
    {"threads", make_way, 1, LOOK_MS},
    {ADMISSION_TOPIC, admit, 4, LOOK_MS},
    {LOANS_TOPIC, revoke_loan, 4, LOOK_MS},
    {"retention", remove_old, 1, PASS_MS},
    {SLACK_FOLLOW_TOPIC, follow_for_slack, 1, LOOK_MS},
    {SLACK_OUTBOX_TOPIC, send_to_slack, 2, LOOK_MS},
    {"slack_retention", expire_for_slack, 1, PASS_MS},
};

/* A server that stops leaves no token alive that it could have revoked. */
static void *work(void *data)
{
    Chore *chore = data;
    g_autoptr(Listener) listener = bell_listen(chore->server->bell, chore->duty->topic);
    g_autoptr(Db) db = db_new(chore->server->pool);
    for (bool had_failed = false;; db_reset(db)) {
        bool is_last = server_is_stopping(chore->server);
        if (is_last && chore->duty->step != revoke_loan)
            return NULL;
        bool has_more = chore->duty->step(chore, db);
        if (db_failure(db) && !had_failed)
            log_event("database_failed", "{s:s, s:o}", "chore", chore->duty->topic, "error",
                      json_text(db_failure(db)->message));
        had_failed = db_failure(db) != NULL;
        if (!has_more && is_last)
            return NULL;
        if (!has_more)
            listener_wait(listener, chore->duty->pause_ms);
    }
}

static void chore_free(void *data)
{
    Chore *chore = data;
    g_thread_join(chore->thread);
    net_settings_clear(&chore->net);
    g_free(chore);
}

GPtrArray *chores_start(Server *server)
{
    GPtrArray *chores = g_ptr_array_new_with_free_func(chore_free);
    for (const struct Duty *duty = duties; duty < duties + G_N_ELEMENTS(duties); duty++) {
        for (unsigned i = 0; i < duty->threads; i++) {
            Chore *chore = g_new(Chore, 1);
            *chore = (Chore){server, duty};
            /* These settings have passed in keyring_open(). */
            if (duty->step == revoke_loan)
                net_settings_init(&chore->net, server->forge.settings, server->dir, NULL);
            chore->thread = g_thread_new(duty->topic, work, chore);
            g_ptr_array_add(chores, chore);
        }
    }
    return chores;
}

void chores_finish(GPtrArray *chores)
{
    g_ptr_array_unref(chores);
}
