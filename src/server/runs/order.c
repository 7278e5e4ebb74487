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
                            json_t *order, GError **error)
{
    const json_t *request = json_object_get(run, "request");
    g_autoptr(Config) config = expected_config_new(server, project, request, error);
    if (!config ||
        json_object_set_new(order, "entries", open_entries(server, db, run, config, error)) < 0 ||
        (json_object_get(request, "connection") &&
         json_object_set_new(order, "connection", logins_for_run(server, db, run, error)) < 0))
        return false;
    json_object_set_new(
        order, "idle_ms",
        json_integer((json_int_t)config_number(config, KEY_THREAD_IDLE) ?: THREAD_IDLE_MS));
    placement_describe(db, run, order);
    g_autofree char *scope = guard_sign_scope(server, run);
    if (!json_member_is(request, "tier", "public") && run_kind_of(run) != KIND_REVIEW)
        json_object_set_new(order, "scope", json_string(scope));
    return true;
}

static void add_checkpoint(Db *db, const json_t *run, json_t *order)
{
    const json_t *files = db_rows(
        db, "SELECT name FROM files WHERE run = $1 AND version > 0 AND part = 0", FIELD(run, "id"));
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(files); i++)
        json_array_append(names, json_object_get(json_array_get(files, i), "name"));
    json_object_set_new(order, "files", names);
    json_object_update(order,
                       db_row(db,
                              "SELECT record_json, (SELECT publication_json FROM records WHERE run "
                              "= $2) AS publication_json, "
                              "(SELECT text FROM messages WHERE run = $1 AND role = 'assistant' "
                              "ORDER BY number DESC LIMIT 1) "
                              "AS answer FROM records WHERE run = $1",
                              FIELD(run, "id"),
                              TEXT(json_get_string(run, "target") ?: json_get_string(run, "id"))));
}

json_t *order_make(Server *server, Db *db, const json_t *run, GError **error)
{
    g_autoptr(json_t) order = call_pick(run, "id kind repository number request revoked rotations");
    json_object_update_new(order,
                           json_pack("{s:I, s:s}", "lease_ms", (json_int_t)server->limits.lease_ms,
                                     "github_host", forge_host(&server->forge)));
    if (json_object_get(json_object_get(run, "request"), "delivered") &&
        run_kind_of(run) == KIND_SHIP)
        json_object_update(
            order, db_row(db, "SELECT head FROM repositories WHERE workspace = $1 AND name = $2",
                          FIELD(run, "workspace"), FIELD(run, "repository")));
    const json_t *project = db_row(db, "SELECT * FROM projects WHERE workspace = $1 AND name = $2",
                                   FIELD(run, "workspace"), FIELD(run, "project"));
    json_object_set(order, "project_settings",
                    json_object_get(json_object_get(project, "options"), "settings"));
    bool resumes = json_get_integer(run, "checkpoint") > 0;
    if (resumes)
        add_checkpoint(db, run, order);
    /* A run that has stored its change set, and has only to publish it, needs no secrets. */
    return (resumes && run_kind_of(run) != KIND_THREAD) ||
                   add_credentials(server, db, run, project, order, error)
               ? g_steal_pointer(&order)
               : NULL;
}
