#include "server/auth/guard.h"

#include "model/run_kind.h"
#include "server/auth/session.h"
#include "server/http/rates.h"
#include "server/runs/artifacts.h"
#include "server/secrets/keyring.h"

#define SCOPE_PREFIX "psh_"

static bool needs(const Call *call, const char *action)
{
    return g_str_equal(call->route->action, action);
}

static const char *bearer_of(const Call *call)
{
    const char *field = call_header(call, "Authorization") ?: "";
    return g_ascii_strncasecmp(field, "Bearer ", strlen("Bearer ")) == 0 ? field + strlen("Bearer ")
                                                                         : "";
}

char *guard_sign_scope(const Server *server, const json_t *run)
{
    g_autofree char *claim = g_strdup_printf(
        "%s %s %s %lld", json_get_string(run, "workspace"), json_get_string(run, "project"),
        json_get_string(run, "id"), json_get_integer(run, "fence"));
    g_autofree char *mac = keyring_mac(server, "history", span_of(claim));
    return g_strconcat(SCOPE_PREFIX, json_get_string(run, "id"), "_", mac, NULL);
}

static json_t *run_of_scope(Call *call)
{
    g_auto(GStrv) parts = g_strsplit(bearer_of(call), "_", 3);
    json_t *run =
        g_strv_length(parts) == 3
            ? db_row(call->db,
                     "SELECT * FROM runs WHERE id = $1 AND status = 'running' AND stop IS NULL",
                     TEXT(parts[1]))
            : NULL;
    g_autofree char *right = run ? guard_sign_scope(call->server, run) : NULL;
    return keyring_equal(right, bearer_of(call)) ? run : NULL;
}

static json_t *run_of_lease(Call *call)
{
    return db_row(call->db, "SELECT * FROM runs WHERE id = $1 AND lease = $2",
                  FIELD(call->params, "lease"), TEXT(call->bearer_hash));
}

static bool is_own_worker(const Call *call)
{
    return needs(call, "worker:run") && keyring_equal(call->bearer_hash, call->server->own_worker);
}

static bool take_token(Call *call, GError **error)
{
    return (!needs(call, "history") && actor_of_token(&call->actor, call->db, call->bearer_hash)) ||
           refuse(
               error, 401,
               "the token is missing, unknown or has expired; sign in again, or use a new token");
}

bool guard_authenticate(Call *call, GError **error)
{
    bool is_browser = !*bearer_of(call) && (call->bearer_hash = session_hash(call));
    if (!is_browser)
        call->bearer_hash = keyring_hash(bearer_of(call));
    if (needs(call, "public") || is_own_worker(call))
        return true;
    if (is_browser && !session_check_origin(call, error))
        return false;
    if (needs(call, "lease"))
        return run_of_lease(call) || refuse(error, 401,
                                            "the worker's lease on this run has ended, so the "
                                            "server accepts nothing more for it");
    const json_t *run = needs(call, "history") ? run_of_scope(call) : NULL;
    if (run)
        actor_of_run(&call->actor, call->db, run);
    else if (!take_token(call, error))
        return false;
    return (needs(call, "worker:run") && permissions_may(&call->actor.permissions, "worker:run")) ||
           rates_allow_token(call, call->actor.token ?: json_get_string(run, "id")) ||
           refuse(
               error, 429,
               "too many requests: a token may make %d requests a second; slow down, and try again",
               call->server->limits.rate);
}

bool guard_confirm(Call *call, GError **error)
{
    return !call->actor.token || take_token(call, error);
}

json_t *guard_find_run(Db *db, const Actor *actor, const char *id)
{
    return permissions_may(&actor->permissions, "run:read")
               ? db_row(db, "SELECT * FROM runs WHERE " ACTOR_SEES_RUN " AND id = $5",
                        ACTOR_SEES_VALUES(actor), TEXT(id))
               : NULL;
}

/* Whether the actor may see the entries of a scope of the store. */
static bool sees_scope(const Actor *actor, const char *scope)
{
    if (g_str_has_prefix(scope, "repo:"))
        return permissions_has_repo(&actor->permissions, scope + strlen("repo:"));
    return !g_str_has_prefix(scope, "channel:") ||
           permissions_has_channel(&actor->permissions, scope + strlen("channel:"));
}

/* What a path can name besides a run, and the action that it takes to read it. */
static const struct {
    const char *param;
    const char *what;
    const char *action;
    const char *sql;
} path_objects[] = {
    {"project", "project", "project:read",
     "SELECT * FROM projects WHERE workspace = $1 AND name = $2"},
    {"member", "member", "member:read", "SELECT * FROM members WHERE workspace = $1 AND name = $2"},
    {"token", "token", "token:write",
     "SELECT t.* FROM tokens t JOIN members m ON m.id = t.member WHERE m.workspace = $1 AND t.id = "
     "$2"},
    {"secret", "secret", "secret:read",
     "SELECT * FROM secrets WHERE workspace = $1 AND id = $2 AND class <> 'mcp' AND scope <> "
     "'login'"},
    {"connection", "connection", "secret:read",
     "SELECT * FROM secrets WHERE workspace = $1 AND id = $2 AND scope = 'login'"},
    {"mcp", "MCP server", "mcp:read",
     "SELECT * FROM secrets WHERE workspace = $1 AND id = $2 AND class = 'mcp'"},
    {"artifact", "artifact", "run:read",
     "SELECT a.* FROM artifacts a JOIN runs r ON r.id = a.run WHERE r.workspace = $1 AND a.id = $2 "
     "AND " ARTIFACT_IS_WHOLE},
    {"share", "link", "run:read",
     "SELECT s.id, a.run, a.name FROM shares s JOIN artifacts a ON a.id = s.artifact JOIN runs r "
     "ON r.id = a.run WHERE r.workspace = $1 AND s.id = $2"},
    {"preview", "preview", "run:read",
     "SELECT p.* FROM previews p JOIN runs r ON r.id = p.run WHERE r.workspace = $1 AND p.id = $2"},
    {"approval", "approval", "run:read",
     "SELECT a.* FROM approvals a JOIN runs r ON r.id = a.run WHERE r.workspace = $1 AND a.id = "
     "$2"},
};

static bool find_path_object(Call *call, GError **error)
{
    const Actor *actor = &call->actor;
    for (size_t i = 0; i < G_N_ELEMENTS(path_objects); i++) {
        if (!json_object_get(call->params, path_objects[i].param))
            continue;
        json_t *row = db_row(call->db, path_objects[i].sql, TEXT(actor->team),
                             FIELD(call->params, path_objects[i].param));
        const char *scope = json_get_string(row, "scope"), *run = json_get_string(row, "run"),
                   *owner = json_get_string(row, "member");
        if (!row || !permissions_may(&actor->permissions, path_objects[i].action) ||
            (scope && !sees_scope(actor, scope)) ||
            (run && !(call->run = guard_find_run(call->db, actor, run))) ||
            (owner && !g_str_equal(owner, actor->member) &&
             !permissions_may(&actor->permissions, "member:write")))
            return refuse(error, 404, "there is no such %s", path_objects[i].what);
        call->found = row;
    }
    return true;
}

static bool find_named(Call *call, GError **error)
{
    const char *run = json_get_string(call->params, "run"),
               *thread = json_get_string(call->params, "thread");
    if (run || thread) {
        call->run = guard_find_run(call->db, &call->actor, run ?: thread);
        return (call->run && (run || run_kind_of(call->run) == KIND_THREAD)) ||
               refuse(error, 404, "there is no such %s", run ? "run" : "thread");
    }
    if (!json_object_get(call->params, "owner"))
        return find_path_object(call, error);
    g_autofree char *name = permissions_may(&call->actor.permissions, "project:read")
                                ? g_strjoin("/", json_get_string(call->params, "owner"),
                                            json_get_string(call->params, "name"), NULL)
                                : g_strdup("");
    return (call->found = call_find_repository(call, name, error));
}

/* Enforces the route's x-only, which limits it to the run's creator. A run that GitHub requested
 * with no member behind it may be managed by any member. */
static bool check_is_own(const Call *call, GError **error)
{
    const char *only = json_get_string(call->route->operation, "x-only");
    if (!only || json_member_is(call->run, "creator", call->actor.member))
        return true;
    if (g_str_equal(only, "creator"))
        return refuse(
            error, 403,
            "only the member who created a thread can continue it; start a thread of your own");
    return !json_get_string(call->run, "creator") ||
           permissions_may(&call->actor.permissions, "run:manage") ||
           refuse(error, 403,
                  "the run belongs to another member, so this needs the permission run:manage");
}

bool guard_authorize(Call *call, GError **error)
{
    if (needs(call, "public") || needs(call, "member") || is_own_worker(call))
        return true;
    if (needs(call, "lease") || needs(call, "history"))
        return (call->run = needs(call, "lease") ? run_of_lease(call) : run_of_scope(call)) ||
               refuse(error, 401,
                      "the worker's lease on this run has ended, so the server accepts nothing "
                      "more for it");
    if (call->server->is_local)
        return true;
    return find_named(call, error) &&
           (permissions_may(&call->actor.permissions, call->route->action) ||
            refuse(
                error, 403,
                "this needs the permission %s, which your token does not have; ask an admin for it",
                call->route->action)) &&
           check_is_own(call, error);
}
