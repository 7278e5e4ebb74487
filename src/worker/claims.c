#include "worker/claims.h"

#include "base/fd.h"
#include "base/helper.h"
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
    if (step_start(&step, worker, "sweep", order, -1, -1, NULL))
        spawn_wait(step.pid);
}

/* Of a series of failures, the first is logged. A token that is refused will not get better. */
static json_t *ask(Worker *worker, Client *client, const char *path, json_t *body,
                   bool *was_failing)
{
    g_autoptr(json_t) owned = body;
    g_autoptr(GError) error = NULL;
    json_t *reply = client_call(client, "POST", path, owned, NULL, &error);
    if (error && !*was_failing && !g_atomic_int_get(&worker->draining))
        log_event("server_failed", "{s:s, s:o}", "path", path, "error", json_text(error->message));
    if (error && (error->code == 401 || error->code == 403 || error->code == 409) &&
        g_atomic_int_compare_and_exchange(&worker->unfit, false, true))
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

static void *work(void *data)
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

/* An earlier attempt at the same run has lost its lease, whether or not it knows. */
static void adopt(Worker *worker, const json_t *claimed, gint64 asked_us)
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
    g_thread_unref(g_thread_new("attempt", work, attempt));
}

void *worker_claim(void *data)
{
    Worker *worker = data;
    g_autoptr(Client) client = client_new(worker->url, worker->token, NULL);
    client_watch(client, (Meanwhile){is_claiming, worker});
    for (bool was_failing = false; wait_for_slot(worker);) {
        gint64 asked_us = g_get_monotonic_time();
        g_autoptr(json_t) claimed =
            ask(worker, client, "/worker/claim",
                json_pack("{s:s, s:i, s:s*}", "worker", worker->name, "protocol", WORKER_PROTOCOL,
                          "isolation", worker->isolation),
                &was_failing);
        if (state_is_id(json_get_text(claimed, "id")))
            adopt(worker, claimed, asked_us);
    }
    return NULL;
}

static bool is_renewing(void *data)
{
    Worker *worker = data;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&worker->lock);
    return is_claiming(worker) || g_hash_table_size(worker->attempts) > 0;
}

/* `news` is NULL if the answer was lost, and with it whatever it had. */
static void pass_on(Attempt *attempt, const json_t *news, const json_t *listed, gint64 sent_us)
{
    bool was_listed = json_has_string(listed, attempt->id) && attempt->began_us < sent_us;
    if (was_listed && json_has_string(json_object_get(news, "lost"), attempt->id))
        attempt_kill(attempt, KILLED_LOST);
    else if (was_listed && news)
        attempt->renewed_us = MAX(attempt->renewed_us, sent_us);
    if (json_has_string(json_object_get(news, "killed"), attempt->id))
        attempt_kill(attempt, KILLED_STOPPED);
    if (!news || json_has_string(json_object_get(news, "poked"), attempt->id))
        attempt_poke(attempt);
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
        g_autoptr(json_t) news =
            ask(worker, client, "/worker/heartbeat",
                json_pack("{s:s, s:O}", "worker", worker->name, "runs", listed), &was_failing);
        g_atomic_int_set(&worker->is_heard, news != NULL);
        g_mutex_lock(&worker->lock);
        for (g_hash_table_iter_init(&each, worker->attempts);
             g_hash_table_iter_next(&each, NULL, (void **)&attempt);)
            pass_on(attempt, news, listed, sent_us);
        g_mutex_unlock(&worker->lock);
    }
    return NULL;
}

unsigned worker_fence(Worker *worker)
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
