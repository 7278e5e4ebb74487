/* The API's handlers for a team workspace's secret store: variables, model keys, subscription
 * logins (connections) and MCP servers. No reply ever includes a secret's value. */
#include "policy/agents/login.h"
#include "policy/store_entry.h"
#include "server/http/router.h"
#include "server/runs/submit.h"
#include "server/secrets/keyring.h"
#include "vault/store_file.h"

static json_t *present(const json_t *row)
{
    return call_pick(row, "id class scope name meta updated");
}

/* Lists the entries that match `condition`. An entry whose scope is a repository or a channel is
 * visible to those who may see runs there. */
static json_t *list_where(Call *call, const char *condition, GError **error)
{
    g_autofree char *sql = g_strconcat("SELECT * FROM (SELECT *, CASE WHEN scope LIKE 'repo:%' "
                                       "THEN substr(scope, 6) END AS repository, "
                                       "CASE WHEN scope LIKE 'channel:%' THEN substr(scope, 9) END "
                                       "AS channel FROM secrets) s WHERE " ACTOR_SEES_RUN " AND ",
                                       condition, NULL);
    return call_page(call, present, error, sql, ACTOR_SEES_VALUES(&call->actor));
}

static json_t *list_secrets(Call *call, GError **error)
{
    return list_where(call, "class <> 'mcp' AND scope <> 'login'", error);
}

static json_t *list_connections(Call *call, GError **error)
{
    return list_where(call, "scope = 'login'", error);
}

static json_t *list_mcp(Call *call, GError **error)
{
    return list_where(call, "class = 'mcp'", error);
}

static json_t *delete_entry(Call *call, GError **error G_GNUC_UNUSED)
{
    db_rows(call->db, "DELETE FROM secrets WHERE id = $1", FIELD(call->found, "id"));
    return json_object();
}

/* Checks that `scope` names something that the caller can see. A project or a repository is
 * allowed only with `narrow`. */
static bool check_scope(Call *call, const char *scope, bool narrow, GError **error)
{
    const char *name = strchr(scope, ':') ? strchr(scope, ':') + 1 : "";
    if (g_str_has_prefix(scope, "user:"))
        return call_find_member(call, name, error);
    if (narrow && g_str_has_prefix(scope, "project:"))
        return call_find_project(call, name, error);
    if (narrow && g_str_has_prefix(scope, "repo:"))
        return call_find_repository(call, name, error);
    if (g_regex_match_simple("^channel:[a-z0-9][a-z0-9._-]{0,63}$", scope, G_REGEX_DOLLAR_ENDONLY,
                             0))
        return permissions_has_channel(&call->actor.permissions, name) ||
               refuse(error, 404, "there is no such channel");
    return g_str_equal(scope, "org") ||
           fail(error, "the scope must be org, channel:NAME%s",
                narrow ? ", user:MEMBER, project:NAME or repo:OWNER/NAME" : " or user:MEMBER");
}

static char *read_scope(Call *call, bool narrow, GError **error)
{
    g_autofree char *scope = g_ascii_strdown(json_get_string(call->body, "scope") ?: "org", -1);
    return check_scope(call, scope, narrow, error) ? g_steal_pointer(&scope) : NULL;
}

/* Checks the scope again under the lock. If its member, project or repository had just been
 * removed, a later one with the same name would get the entry. */
static bool check_owner_is_left(Call *call, const json_t *entry, GError **error)
{
    if (json_member_is(entry, "scope", "login"))
        return call_find_member(call, json_get_string(json_object_get(entry, "meta"), "member"),
                                error);
    return check_scope(call, json_get_string(entry, "scope"), true, error);
}

static json_t *store(Call *call, json_t *entry, bool replaces, GError **error)
{
    Db *db = call->db;
    json_object_set_new(entry, "workspace", json_string(call->actor.team));
    if (!keyring_seal_entry(call->server, db, entry, error))
        return refuse_as(error, 502);
    submit_lock(db, call->actor.team);
    if (!check_owner_is_left(call, entry, error))
        return NULL;
    const json_t *row = db_row(
        db,
        "INSERT INTO secrets VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, now_ms(), 0) "
        "ON CONFLICT (workspace, class, scope, name) DO UPDATE SET meta_json = $6, key = $7, "
        "wrapped = $8, "
        "sealed = $9, updated = now_ms() WHERE $10 = 1 RETURNING *",
        TEXT(server_new_id(call->server, db)), FIELD(entry, "workspace"), FIELD(entry, "class"),
        FIELD(entry, "scope"), FIELD(entry, "name"), JSON(json_object_get(entry, "meta")),
        FIELD(entry, "key"), FIELD(entry, "wrapped"), FIELD(entry, "sealed"), NUMBER(replaces));
    if (json_get_integer(db_row(db, "SELECT count(*) AS n FROM secrets WHERE workspace = $1",
                                FIELD(entry, "workspace")),
                         "n") > STORE_ENTRIES_MAX)
        return refuse(error, 409, "a workspace's store can hold at most %d secrets",
                      STORE_ENTRIES_MAX);
    return row ? present(row)
               : refuse(error, 409,
                        "there is a connection of that name already; to overwrite it with a new "
                        "login, set replace (--replace)");
}

static json_t *set_secret(Call *call, GError **error)
{
    bool is_model = json_is_true(json_object_get(call->body, "model"));
    g_autofree char *scope = read_scope(call, !is_model, error);
    g_auto(GStrv) hosts = json_to_strv(json_object_get(call->body, "hosts"));
    json_t *entry =
        db_keep(call->db,
                json_pack("{s:s, s:s, s:O, s:{}}", "class", is_model ? CLASS_MODEL : CLASS_VARIABLE,
                          "scope", scope, "name", json_object_get(call->body, "name"), "meta"));
    return scope &&
                   (!json_object_get(call->body, "hosts") ||
                    store_entry_set_hosts(entry, hosts, error)) &&
                   store_entry_set_value(entry, json_get_string(call->body, "value"), error)
               ? store(call, entry, true, error)
               : NULL;
}

static json_t *set_mcp(Call *call, GError **error)
{
    Db *db = call->db;
    g_autofree char *scope = read_scope(call, false, error);
    json_t *meta = db_keep(db, call_pick(call->body, "url transport tools ask profiles"));
    json_object_update_missing_new(
        meta, json_pack("{s:s}", "transport",
                        g_str_has_suffix(json_get_string(meta, "url"), "/sse") ? "sse" : "http"));
    json_t *entry =
        scope ? db_keep(db, store_entry_new_server(scope, json_get_string(call->body, "name"), meta,
                                                   json_object_get(call->body, "headers")
                                                       ?: db_keep(db, json_object()),
                                                   error))
              : NULL;
    g_auto(GStrv) kept =
        entry ? store_entry_merge_server(
                    entry,
                    db_rows(db, "SELECT * FROM secrets WHERE workspace = $1 AND class = 'mcp'",
                            TEXT(call->actor.team)),
                    error)
              : NULL;
    return kept ? store(call, entry, true, error) : NULL;
}

static json_t *set_connection(Call *call, GError **error)
{
    const char *name = json_get_string(call->body, "name"),
               *member = json_get_string(call->body, "member") ?: call->actor.name;
    g_autoptr(Preset) preset =
        preset_named(call->server->config, json_get_string(call->body, "agent") ?: name, error);
    g_autoptr(json_t) connection =
        preset && call_find_member(call, member, error)
            ? login_import(preset, name, json_object_get(call->body, "login"), error)
            : NULL;
    if (!connection)
        return NULL;
    if (login_is_exposed(connection) &&
        !json_is_true(json_object_get(call->body, "accept_exposure")))
        return refuse(error, 400,
                      "this login cannot be kept outside the sandbox, so it would go inside, where "
                      "the repository's scripts can read it; to accept that, set accept_exposure "
                      "(--accept-exposure)");
    g_autofree char *text = json_print(connection, false);
    return store(
        call,
        db_keep(call->db,
                json_pack("{s:s, s:s, s:s, s:s, s:{s:s, s:O, s:s}}", "class", CLASS_MODEL, "scope",
                          "login", "name", name, "value", text, "meta", "agent", preset->name,
                          "mode", json_object_get(connection, "mode"), "member", member)),
        json_is_true(json_object_get(call->body, "replace")), error);
}

const NamedHandler api_secrets[] = {{"list_secrets", list_secrets},
                                    {"set_secret", set_secret},
                                    {"delete_secret", delete_entry},
                                    {"list_connections", list_connections},
                                    {"set_connection", set_connection},
                                    {"delete_connection", delete_entry},
                                    {"list_mcp", list_mcp},
                                    {"set_mcp", set_mcp},
                                    {"delete_mcp", delete_entry},
                                    {NULL}};
