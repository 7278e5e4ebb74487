/* The API's handlers that workers call to claim runs, to renew their leases, and to get
 * credentials for a run. Claims and heartbeats are long polls. worker/protocol.h describes the
 * messages. */
#include "server/github/worker_tokens.h"
#include "server/http/router.h"
#include "server/runs/order.h"
#include "server/runs/placement.h"
#include "server/runs/queue.h"
#include "server/secrets/keyring.h"
#include "server/secrets/logins.h"
#include "worker/protocol.h"

enum {
    POLL_MS = 500
};

static json_t *hand_over(Call *call, json_t *run, const char *lease)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Order) order = order_make(call->server, call->db, run, &cause);
    if (order) {
        order->lease = g_strdup(lease);
        return order_to_json(order);
    }
    json_t *now = queue_lock(call->db, json_get_string(run, "id"));
    if (json_member_is(now, "lease", json_get_string(run, "lease")))
        queue_reclaim(call->server, call->db, now, cause->message, true);
    return json_object();
}

static json_t *claim(Call *call, GError **error)
{
    if (json_get_integer(call->body, "protocol") != WORKER_PROTOCOL)
        return refuse(error, 409,
                      "this server uses worker protocol %d, and the worker uses another; upgrade "
                      "the older of the two",
                      WORKER_PROTOCOL);
    IsolationKind offered =
        isolation_named(json_get_string(call->body, "isolation")) ?: ISOLATION_NAMESPACE;
    g_autoptr(Listener) listener = notifier_listen(call->server->notifier, TOPIC_QUEUE);
    g_autofree char *lease = keyring_new_token("psl_"), *hash = keyring_hash(lease);
    gint64 until_us = g_get_monotonic_time() + WORKER_WAIT_MS_MAX * 1000L;
    while (g_get_monotonic_time() < until_us && !server_is_stopping(call->server) &&
           !call_is_abandoned(call)) {
        json_t *run = queue_claim(call->server, call->db, json_get_string(call->body, "worker"),
                                  offered, hash);
        if (run && !placement_confirm(call->server, call->db, run, offered)) {
            queue_reclaim(call->server, call->db, run,
                          "the run now requires stronger isolation than its worker has, so it "
                          "waits for another worker",
                          false);
            run = NULL;
        }
        if (!db_commit(call->db))
            break;
        if (run)
            return hand_over(call, run, lease);
        listener_wait(listener, POLL_MS);
    }
    return json_object();
}

#define LISTED "worker = $1 AND status = 'running' AND id IN (SELECT value FROM json_each($2))"

/* Fills in the heartbeat's reply, and returns whether there is any news. All of the worker's
 * runs are checked, since one that was claimed during this long poll is not in the request's
 * list. */
static bool gather_news(Call *call, json_t *news)
{
    const json_t *runs = json_object_get(call->body, "runs");
    const json_t *held = db_rows(
        call->db, "SELECT id, poked, stop FROM runs WHERE status = 'running' AND worker = $1",
        FIELD(call->body, "worker"));
    json_t *ids = db_keep(call->db, json_object());
    for (size_t i = 0; i < json_array_size(held); i++) {
        const json_t *run = json_array_get(held, i);
        json_object_set_new(ids, json_get_string(run, "id"), json_true());
        if (!json_get_integer(run, "poked"))
            continue;
        const json_t *now = db_row(
            call->db, "UPDATE runs SET poked = 0 WHERE id = $1 RETURNING stop", FIELD(run, "id"));
        db_commit(call->db);
        QueueStatus stop = queue_pending_stop(now);
        bool kills = stop != QUEUE_NONE && stop != QUEUE_FINISHED;
        json_array_append(json_object_get(news, kills ? "killed" : "poked"),
                          json_object_get(run, "id"));
    }
    for (size_t i = 0; i < json_array_size(runs); i++)
        if (!json_object_get(ids, json_string_value(json_array_get(runs, i))))
            json_array_append(json_object_get(news, "lost"), json_array_get(runs, i));
    return json_array_size(json_object_get(news, "lost")) +
           json_array_size(json_object_get(news, "killed")) +
           json_array_size(json_object_get(news, "poked"));
}

/* Renews the worker's leases. A locked row is skipped, since the report that has locked it
 * renews the lease too. A cancelled run is not renewed here, so it ends once its worker has no
 * more of its log to report. */
static json_t *heartbeat(Call *call, GError **error G_GNUC_UNUSED)
{
    Server *server = call->server;
    g_autoptr(Listener) listener =
        notifier_listen(server->notifier, json_get_string(call->body, "worker"));
    if (json_array_size(json_object_get(call->body, "runs")) > 0)
        db_rows(call->db,
                "UPDATE runs SET lease_until = now_ms() + $3 WHERE id IN (SELECT id FROM runs "
                "WHERE " LISTED
                " AND coalesce(stop, 'finished') = 'finished' FOR UPDATE SKIP LOCKED)",
                FIELD(call->body, "worker"), JSON(json_object_get(call->body, "runs")),
                NUMBER(server->limits.lease_ms));
    json_t *news = json_pack("{s:[], s:[], s:[]}", "lost", "killed", "poked");
    gint64 until_ms = g_get_monotonic_time() / 1000 +
                      (gint64)MIN(server->limits.lease_ms / 5, WORKER_WAIT_MS_MAX);
    while (db_commit(call->db) && !call_is_abandoned(call) && !gather_news(call, news) &&
           !server_is_stopping(server) && g_get_monotonic_time() / 1000 < until_ms)
        listener_wait(listener, MIN(POLL_MS, until_ms - g_get_monotonic_time() / 1000));
    return news;
}

static json_t *issue(Call *call, GError **error)
{
    const json_t *body = call->body;
    if (json_member_is(body, "type", "token"))
        return worker_tokens_issue(call->server, call->db, call->run,
                                   json_get_text(body, "repository"),
                                   json_get_string(body, "purpose") ?: "read", error);
    if (json_member_is(body, "type", "login"))
        return logins_renew(call->server, call->db, call->run, json_get_text(body, "held"), error);
    worker_tokens_release(call->db, call->run, json_get_text(body, "token"));
    return json_object();
}

const NamedHandler api_workers[] = {
    {"claim", claim}, {"heartbeat", heartbeat}, {"issue", issue}, {NULL}};
