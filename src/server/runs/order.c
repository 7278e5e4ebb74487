#include "server/runs/order.h"

#include "credentials/stored_secrets.h"
#include "model/run_kind.h"
#include "policy/agents/preset.h"
#include "server/auth/guard.h"
#include "server/http/call.h"
#include "server/runs/expected_config.h"
#include "server/runs/placement.h"
#include "server/secrets/keyring.h"
#include "server/secrets/logins.h"

enum {
    THREAD_IDLE_MS = 10 * 60 * 1000
};

static void rename_scope(const json_t *entries, const char *from, const char *to)
{
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (json_member_is(json_array_get(entries, i), "scope", from))
            json_object_set_new(json_array_get(entries, i), "scope", json_string(to));
}

static void extend(json_t *list, json_t *more)
{
    json_array_extend(list, more);
    json_decref(more);
}

static json_t *open_entries(Server *server, Db *db, const json_t *run, const Config *config,
                            GError **error)
{
    g_autofree char *user = g_strconcat(
        "user:", json_get_string(run, "creator") ? json_get_string(run, "creator_name") : NULL,
        NULL);
    g_autofree char *repository = g_strconcat("repo:", json_get_string(run, "repository"), NULL);
    const json_t *all = db_rows(db,
                                "SELECT * FROM secrets WHERE workspace = $1 AND scope IN "
                                "('org', $2, $3, 'project:' || $4, 'channel:' || $5) ORDER BY id",
                                FIELD(run, "workspace"), TEXT(user), TEXT(repository),
                                FIELD(run, "project"), TEXT(json_get_text(run, "channel")));
    char *none[] = {NULL};
    const json_t *request = json_object_get(run, "request");
    rename_scope(all, user, "user");
    json_t *chosen =
        db_keep(db, json_object_get(request, "agent") && !json_object_get(request, "connection")
                        ? stored_choose_keys(all, config, none, none)
                        : json_array());
    if (run_kind_of(run) != KIND_REVIEW) {
        extend(chosen, stored_choose_variables(all, config, json_get_string(run, "project"),
                                               repository, none));
        extend(chosen, stored_choose_servers(all, config));
    }
    rename_scope(all, "user", user);
    if (!keyring_open_entries(server, chosen, error))
        return NULL;
    json_t *entries = json_array();
    for (size_t i = 0; i < json_array_size(chosen); i++)
        json_array_append_new(entries,
                              call_pick(json_array_get(chosen, i), "class scope name meta value"));
    return entries;
}

static bool add_credentials(Server *server, Db *db, const json_t *run, const json_t *project,
                            Order *order, GError **error)
{
    const json_t *request = order->request;
    g_autoptr(Config) config = expected_config_new(server, project, request, error);
    if (!config || !(order->entries = open_entries(server, db, run, config, error)) ||
        (json_object_get(request, "connection") &&
         !(order->connection = logins_for_run(server, db, run, error))))
        return false;
    order->idle_ms = (json_int_t)config_number(config, KEY_THREAD_IDLE) ?: THREAD_IDLE_MS;
    placement_describe(db, run, order);

    if (!json_member_is(request, "tier", "public") && run_kind_of(run) != KIND_REVIEW)
        order->scope = guard_sign_scope(server, run);
    return true;
}

static bool add_checkpoint(Db *db, const json_t *run, Order *order, GError **error)
{
    const json_t *files = db_rows(
        db, "SELECT name FROM files WHERE run = $1 AND version > 0 AND part = 0", FIELD(run, "id"));
    for (size_t i = 0; i < json_array_size(files); i++)
        codec_add_text(&order->files, json_get_text(json_array_get(files, i), "name"));
    const json_t *stored = db_row(
        db,
        "SELECT record_json, (SELECT publication_json FROM records WHERE run "
        "= $2) AS publication_json, "
        "(SELECT text FROM messages WHERE run = $1 AND role = 'assistant' "
        "ORDER BY number DESC LIMIT 1) "
        "AS answer FROM records WHERE run = $1",
        FIELD(run, "id"), TEXT(json_get_string(run, "target") ?: json_get_string(run, "id")));
    codec_set_json(&order->publication, json_incref(json_object_get(stored, "publication")));
    order->answer = g_strdup(json_get_string(stored, "answer"));
    return (order->record = record_from_json(json_object_get(stored, "record"), error));
}

Order *order_make(Server *server, Db *db, const json_t *run, GError **error)
{
    g_autoptr(Order) order = order_new();
    order->id = g_strdup(json_get_string(run, "id"));
    order->kind = run_kind_of(run);
    order->request = json_incref(json_object_get(run, "request"));
    order->lease_ms = (json_int_t)server->limits.lease_ms;
    order->github_host = g_strdup(forge_host(&server->forge));
    order->repository = g_strdup(json_get_string(run, "repository"));
    order->number = json_get_integer(run, "number");
    order->revoked = json_get_integer(run, "revoked");
    order->rotations = json_get_integer(run, "rotations");
    if (json_object_get(order->request, "delivered") && order->kind == KIND_SHIP)
        order->head = g_strdup(json_get_string(
            db_row(db, "SELECT head FROM repositories WHERE workspace = $1 AND name = $2",
                   FIELD(run, "workspace"), FIELD(run, "repository")),
            "head"));
    const json_t *project = db_row(db, "SELECT * FROM projects WHERE workspace = $1 AND name = $2",
                                   FIELD(run, "workspace"), FIELD(run, "project"));
    codec_set_json(&order->project_settings,
                   json_incref(json_object_get(json_object_get(project, "options"), "settings")));
    bool resumes = json_get_integer(run, "checkpoint") > 0;
    if (resumes && !add_checkpoint(db, run, order, error))
        return NULL;
    /* A run that has stored its change set, and has only to publish it, needs no secrets. */
    return (resumes && run_kind_of(run) != KIND_THREAD) ||
                   add_credentials(server, db, run, project, order, error)
               ? g_steal_pointer(&order)
               : NULL;
}
