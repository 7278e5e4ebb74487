#include "worker/claims.h"

#include "base/fd.h"
#include "base/log.h"
#include "base/spawn.h"
#include "state/state.h"
#include "term/print.h"
#include "worker/attempt.h"
#include "worker/perform.h"
#include "worker/protocol.h"

enum {
    RETRY_US = 250 * 1000
};

void worker_sweep(const Worker *worker)
{
    g_autoptr(Order) order = order_new();
    g_auto(Step) step = STEP_NONE;
    if (step_start(&step, worker, JOB_SWEEP, order, -1, -1, NULL))
        spawn_wait(step.pid);
}

/* POSTs `body`, which is consumed, and pauses after a failure. Only the first of a series of
 * failures is logged. With 401, 403 or 409 the server has refused the worker's token or protocol
 * version, which no retry will fix. */
static json_t *post_or_pause(Worker *worker, Client *client, const char *path, json_t *body,
                             bool *was_failing)
{
    g_autoptr(json_t) owned = body;
    g_autoptr(GError) error = NULL;
    json_t *reply = client_call(client, "POST", path, owned, NULL, &error);
    if (error && !*was_failing && !g_atomic_int_get(&worker->draining))
        log_event("server_failed", "{s:s, s:o}", "path", path, "error", json_text(error->message));
    if (error && (error->code == 401 || error->code == 403 || error->code == 409) &&
        g_atomic_int_compare_and_exchange(&worker->is_rejected, false, true))
        term_say("the server refuses this worker: %s", error->message);
    if ((*was_failing = error != NULL))
        g_usleep(RETRY_US);
    return reply;
}

static bool is_claiming(void *data)
{
    return !g_atomic_int_get(&((Worker *)data)->draining);
}

static bool wait_for_slot(Worker *worker)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&worker->lock);
    while (g_hash_table_size(worker->attempts) >= worker->slots && is_claiming(worker))
        g_cond_wait(&worker->changed, &worker->lock);
    return is_claiming(worker);
}

static void *attempt_main(void *data)
{
    Attempt *attempt = data;
    Worker *worker = attempt->worker;
    attempt_perform(attempt);
    worker_sweep(worker);
    g_mutex_lock(&worker->lock);
    g_hash_table_remove(worker->attempts, attempt->id);
    attempt_free(attempt);
    g_cond_broadcast(&worker->changed);
    g_mutex_unlock(&worker->lock);
    return NULL;
}

/* If this worker still has an earlier attempt at the same run, that attempt has lost its lease. It
 * is killed, and must end before the new one starts. */
static void start_attempt(Worker *worker, const json_t *claimed, gint64 asked_us)
{
    g_autoptr(GError) error = NULL;
    Order *order = order_from_json(claimed, &error);
    if (!order)
        log_event("order_unreadable", "{s:s, s:o}", "run", json_get_text(claimed, "id"), "error",
                  json_text(error->message));
    Attempt *attempt = order ? attempt_new(worker, order, asked_us) : NULL;
    if (!attempt)
        return;
    g_mutex_lock(&worker->lock);
    for (Attempt *earlier; (earlier = g_hash_table_lookup(worker->attempts, attempt->id));) {
        attempt_kill(earlier, KILLED_LOST);
        g_cond_wait(&worker->changed, &worker->lock);
    }
    g_hash_table_insert(worker->attempts, (char *)attempt->id, attempt);
    g_mutex_unlock(&worker->lock);
    g_thread_unref(g_thread_new("attempt", attempt_main, attempt));
}

void *worker_claim(void *data)
{
    Worker *worker = data;
    g_autoptr(Client) client = client_new(worker->url, worker->token, NULL);
    client_watch(client, (Meanwhile){is_claiming, worker});
    for (bool was_failing = false; wait_for_slot(worker);) {
        gint64 asked_us = g_get_monotonic_time();
        g_autoptr(json_t) claimed =
            post_or_pause(worker, client, "/worker/claim",
                          json_pack("{s:s, s:i, s:s*}", "worker", worker->name, "protocol",
                                    WORKER_PROTOCOL, "isolation", worker->isolation),
                          &was_failing);
        if (state_is_id(json_get_text(claimed, "id")))
            start_attempt(worker, claimed, asked_us);
    }
    return NULL;
}

static bool is_renewing(void *data)
{
    Worker *worker = data;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&worker->lock);
    return is_claiming(worker) || g_hash_table_size(worker->attempts) > 0;
}

/* `listed` holds the ids that the heartbeat named, and `sent_us` is when it was sent. `reply` is
 * NULL if none came. The lost reply may have asked for a report, so the attempt is woken. */
static void apply_heartbeat(Attempt *attempt, const json_t *reply, const json_t *listed,
                            gint64 sent_us)
{
    bool was_listed = json_has_string(listed, attempt->id) && attempt->began_us < sent_us;
    if (was_listed && json_has_string(json_object_get(reply, "lost"), attempt->id))
        attempt_kill(attempt, KILLED_LOST);
    else if (was_listed && reply)
        attempt->renewed_us = MAX(attempt->renewed_us, sent_us);
    if (json_has_string(json_object_get(reply, "killed"), attempt->id))
        attempt_kill(attempt, KILLED_STOPPED);
    if (!reply || json_has_string(json_object_get(reply, "poked"), attempt->id))
        attempt_wake(attempt);
}

void *worker_renew(void *data)
{
    Worker *worker = data;
    g_autoptr(Client) client = client_new(worker->url, worker->token, NULL);
    client_watch(client, (Meanwhile){is_renewing, worker});
    client_limit_time(client, 2L * WORKER_WAIT_MS_MAX);
    for (bool was_failing = false; is_renewing(worker);) {
        g_autoptr(json_t) listed = json_array();
        GHashTableIter each;
        Attempt *attempt;
        g_mutex_lock(&worker->lock);
        for (g_hash_table_iter_init(&each, worker->attempts);
             g_hash_table_iter_next(&each, NULL, (void **)&attempt);)
            if (attempt->killed != KILLED_LOST)
                json_array_append_new(listed, json_string(attempt->id));
        gint64 sent_us = g_get_monotonic_time();
        g_mutex_unlock(&worker->lock);
        g_autoptr(json_t) reply = post_or_pause(
            worker, client, "/worker/heartbeat",
            json_pack("{s:s, s:O}", "worker", worker->name, "runs", listed), &was_failing);
        g_atomic_int_set(&worker->is_connected, reply != NULL);
        g_mutex_lock(&worker->lock);
        for (g_hash_table_iter_init(&each, worker->attempts);
             g_hash_table_iter_next(&each, NULL, (void **)&attempt);)
            apply_heartbeat(attempt, reply, listed, sent_us);
        g_mutex_unlock(&worker->lock);
    }
    return NULL;
}

unsigned worker_kill_overdue(Worker *worker)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&worker->lock);
    GHashTableIter each;
    Attempt *attempt;
    for (g_hash_table_iter_init(&each, worker->attempts);
         g_hash_table_iter_next(&each, NULL, (void **)&attempt);) {
        if (attempt_is_overdue(attempt))
            attempt_kill(attempt, KILLED_OVERDUE);
        else if (g_atomic_int_get(&worker->quitting))
            attempt_kill(attempt, KILLED_QUITTING);
    }
    g_cond_broadcast(&worker->changed);
    return g_hash_table_size(worker->attempts);
}
