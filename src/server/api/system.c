/* The API's handlers for the server as a whole: health, metrics, team workspaces, GitHub App
 * installations, key rotation and the audit log. */
#include "model/queue_status.h"
#include "policy/config/isolation.h"
#include "server/auth/accounts.h"
#include "server/http/router.h"
#include "server/secrets/keyring.h"

static json_t *health(Call *call, GError **error G_GNUC_UNUSED)
{
    db_rows(call->db, "SELECT max(number) FROM migrations");
    return json_pack("{s:s, s:s}", "status", "ok", "version", POSTERN_VERSION);
}

static json_t *describe(Call *call, GError **error G_GNUC_UNUSED)
{
    return json_incref(call->server->router->document);
}

static void print_counters(Server *server, GString *text, const char *family)
{
    g_string_append_printf(text, "# TYPE %s counter\n", family);
    const char *name;
    json_t *value;
    g_mutex_lock(&server->lock);
    json_object_foreach (server->counters, name, value)
        if (g_str_has_prefix(name, family))
            g_string_append_printf(text, "%s %lld\n", name, json_integer_value(value));
    g_mutex_unlock(&server->lock);
}

/* Prints how many runs the workers could be running now, for autoscalers. Runs that wait for the
 * concurrency limit or for their next attempt are left out, since more workers would not help
 * them. */
static void print_slots_wanted(Call *call, GString *text)
{
    g_string_append(text, "# TYPE postern_slots_wanted gauge\n");
    for (IsolationKind kind = ISOLATION_KIND_FIRST; kind < ISOLATION_KIND_END; kind++) {
        if (isolation_is_unconfined(kind))
            continue;
        const json_t *row = db_row(
            call->db,
            "SELECT CAST(sum(CASE WHEN n < $1 THEN n ELSE $1 END) AS BIGINT) AS slots FROM "
            "(SELECT count(*) AS n FROM runs WHERE isolation = $2 AND (status = 'running' OR "
            "(status = 'queued' AND due <= now_ms())) GROUP BY lane) AS lanes",
            NUMBER(call->server->limits.concurrency), NUMBER(isolation_rank(kind)));
        g_string_append_printf(text, "postern_slots_wanted{isolation=\"%s\"} %lld\n",
                               isolation_name(kind), json_get_integer(row, "slots"));
    }
}

static json_t *metrics(Call *call, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GString) text = g_string_new("# TYPE postern_runs gauge\n");
    for (QueueStatus status = QUEUE_ADMITTING; !queue_status_is_final(status); status++) {
        const char *name = queue_status_name(status);
        const json_t *row =
            db_row(call->db, "SELECT count(*) AS n FROM runs WHERE status = $1", TEXT(name));
        g_string_append_printf(text, "postern_runs{status=\"%s\"} %lld\n", name,
                               json_get_integer(row, "n"));
    }
    const json_t *now = db_row(
        call->db, "SELECT (SELECT count(*) FROM loans) AS postern_lent_tokens, (SELECT (now_ms() - "
                  "min(created)) / 1000 "
                  "FROM runs WHERE status = 'queued' AND fence = 0) AS postern_queue_wait_seconds");
    for (const char *const *name =
             (const char *const[]){"postern_lent_tokens", "postern_queue_wait_seconds", NULL};
         *name; name++)
        g_string_append_printf(text, "# TYPE %s gauge\n%s %lld\n", *name, *name,
                               json_get_integer(now, *name));
    print_slots_wanted(call, text);
    print_counters(call->server, text, "postern_requests_total");
    print_counters(call->server, text, "postern_webhooks_total");
    print_counters(call->server, text, "postern_leases_lost_total");
    return call_send(call, "text/plain; version=0.0.4", span_of_string(text));
}

static json_t *present_whole(const json_t *row)
{
    return json_incref((json_t *)row);
}

static json_t *list_workspaces(Call *call, GError **error)
{
    return call_page(call, present_whole, error, "SELECT id, name FROM workspaces WHERE 1 = 1");
}

static json_t *create_workspace(Call *call, GError **error)
{
    return json_incref(accounts_create_team(call->server, call->db,
                                            json_get_string(call->body, "name"), false))
               ?: refuse(error, 409, "there is a workspace of that name already");
}

#define INSTALLATIONS                                                                          \
    "SELECT id, account, status, (SELECT name FROM workspaces w WHERE w.id = i.workspace) AS " \
    "workspace FROM installations i"

static json_t *list_installations(Call *call, GError **error)
{
    return call_page(call, present_whole, error, INSTALLATIONS " WHERE 1 = 1");
}

static json_t *bind_installation(Call *call, GError **error)
{
    Db *db = call->db;
    const json_t *team =
        db_row(db, "SELECT id FROM workspaces WHERE name = $1", FIELD(call->body, "workspace"));
    if (!team || !call_number(call))
        return refuse(error, 404, "there is no such workspace or installation");
    g_autofree char *id = g_strdup_printf("%lld", call_number(call));
    db_rows(db,
            "INSERT INTO installations (id, status, workspace) VALUES ($1, 'active', $2) ON "
            "CONFLICT (id) DO UPDATE SET workspace = $2",
            TEXT(id), FIELD(team, "id"));
    if (db_row(db,
               "SELECT id FROM repositories WHERE installation = $1 AND workspace <> $2 LIMIT 1",
               TEXT(id), FIELD(team, "id")))
        return refuse(error, 409,
                      "another workspace still has repositories of this installation; remove them "
                      "there first");
    return json_incref(db_row(db, INSTALLATIONS " WHERE id = $1", TEXT(id)));
}

static json_t *rotate_keys(Call *call, GError **error)
{
    return keyring_rotate(call->server, call->db, error) ?: refuse_as(error, 502);
}

static json_t *present_audit(const json_t *row)
{
    return call_pick(row, "id time actor token operation status detail");
}

static json_t *list_audit(Call *call, GError **error)
{
    return call_page(call, present_audit, error, "SELECT * FROM audit WHERE " ACTOR_SEES_RUN,
                     ACTOR_SEES_VALUES(&call->actor));
}

const NamedHandler api_system[] = {{"health", health},
                                   {"describe", describe},
                                   {"metrics", metrics},
                                   {"list_workspaces", list_workspaces},
                                   {"create_workspace", create_workspace},
                                   {"list_installations", list_installations},
                                   {"bind_installation", bind_installation},
                                   {"rotate_keys", rotate_keys},
                                   {"list_audit", list_audit},
                                   {NULL}};
