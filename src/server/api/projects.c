/* The API's handlers for projects, and for the repositories in them. */
#include "policy/agents/preset.h"
#include "policy/forge/remote.h"
#include "server/http/router.h"
#include "server/runs/expected_config.h"
#include "server/runs/queue.h"
#include "server/runs/submit.h"

#define REPOSITORIES              \
    "(SELECT " REPOSITORY_COLUMNS \
    ", name AS repository, CAST(NULL AS TEXT) AS channel FROM repositories) r"

static json_t *present_project(const json_t *row)
{
    return call_pick(row, "id name options");
}

static json_t *list_projects(Call *call, GError **error)
{
    return call_page(call, present_project, error, "SELECT * FROM projects WHERE workspace = $1",
                     TEXT(call->actor.team));
}

static json_t *get_project(Call *call, GError **error G_GNUC_UNUSED)
{
    return present_project(call->found);
}

/* Checks the project's options against the caller's own permissions, because automatic reviews
 * use the project's agent without any member's grant, and every member may use the project's
 * connection. */
static const json_t *check_options(Call *call, GError **error)
{
    json_object_update_missing_new(call->body, json_pack("{s:{}}", "options"));
    const json_t *options = json_object_get(call->body, "options");
    const char *agent = json_get_string(options, "agent"),
               *connection = json_get_string(options, "connection");
    g_autoptr(Config) config = expected_config_new(call->server, call->body, NULL, error);
    g_autoptr(Preset) preset = config && agent ? preset_named(config, agent, error) : NULL;
    if (!config || (agent && !preset))
        return NULL;
    if (preset && !permissions_has_agent(&call->actor.permissions, preset->name))
        return refuse(error, 403,
                      "the agent %s is restricted; ask an admin for permission to use it",
                      preset->name);
    return !connection || (permissions_may(&call->actor.permissions, "secret:write") &&
                           db_row(call->db,
                                  "SELECT id FROM secrets WHERE workspace = $1 AND scope = 'login' "
                                  "AND name = $2",
                                  TEXT(call->actor.team), TEXT(connection)))
               ? options
               : refuse(error, 404, "there is no such connection");
}

static json_t *create_project(Call *call, GError **error)
{
    const json_t *options = check_options(call, error);
    if (!options)
        return NULL;
    const json_t *row = db_row(
        call->db, "INSERT INTO projects VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING *",
        TEXT(server_new_id(call->server, call->db)), TEXT(call->actor.team),
        FIELD(call->body, "name"), JSON(options));
    return row ? present_project(row)
               : refuse(error, 409, "there is a project of that name already");
}

/* A project's settings affect all its runs, so the caller must be able to see each of the
 * project's rows in `table`. That table has the columns workspace, project, repository and
 * channel. */
static bool check_sees_all(Call *call, const char *table, GError **error)
{
    g_autofree char *sql = g_strconcat(
        "SELECT id FROM ", table,
        " WHERE workspace = $1 AND project = $5 AND NOT (" ACTOR_SEES_RUN ") LIMIT 1", NULL);
    return !db_row(call->db, sql, ACTOR_SEES_VALUES(&call->actor), FIELD(call->found, "name")) ||
           refuse(error, 403,
                  "to change or delete a project, you need a grant of each of its repositories and "
                  "channels");
}

static json_t *update_project(Call *call, GError **error)
{
    const json_t *options =
        check_sees_all(call, REPOSITORIES, error) ? check_options(call, error) : NULL;
    if (!options)
        return NULL;
    const json_t *row =
        db_row(call->db, "UPDATE projects SET options_json = $2 WHERE id = $1 RETURNING *",
               FIELD(call->found, "id"), JSON(options));
    return row ? present_project(row) : refuse(error, 404, "there is no such project");
}

/* The project's runs and secrets are deleted too, or a later project with the same name would
 * get them. */
static json_t *delete_project(Call *call, GError **error)
{
    Db *db = call->db;
    DbValue team = TEXT(call->actor.team), name = FIELD(call->found, "name");
    if (!permissions_may(&call->actor.permissions, "run:manage") ||
        !permissions_may(&call->actor.permissions, "secret:write"))
        return refuse(error, 403,
                      "deleting a project also deletes its runs and secrets, so you need the "
                      "permissions run:manage and secret:write");
    submit_lock(db, call->actor.team);
    if (!check_sees_all(call, "runs", error))
        return NULL;
    if (db_row(
            db,
            "SELECT id FROM repositories WHERE workspace = $1 AND project = $2 UNION ALL "
            "SELECT id FROM runs WHERE workspace = $1 AND project = $2 AND ended IS NULL LIMIT 1",
            team, name))
        return refuse(error, 409,
                      "the project still has a repository, or a run that has not ended; remove its "
                      "repositories and cancel its runs first");
    db_rows(db, "DELETE FROM runs WHERE workspace = $1 AND project = $2", team, name);
    db_rows(db, "DELETE FROM secrets WHERE workspace = $1 AND scope = 'project:' || $2", team,
            name);
    db_rows(db, "DELETE FROM projects WHERE id = $1", FIELD(call->found, "id"));
    return json_object();
}

static json_t *present_repository(const json_t *row)
{
    return call_pick(row, "id name project installation status");
}

static json_t *list_repositories(Call *call, GError **error)
{
    return call_page(call, present_repository, error,
                     "SELECT * FROM " REPOSITORIES " WHERE " ACTOR_SEES_RUN,
                     ACTOR_SEES_VALUES(&call->actor));
}

static json_t *get_repository(Call *call, GError **error G_GNUC_UNUSED)
{
    return present_repository(call->found);
}

static json_t *ask_status(const Call *call, const char *name, GError **error)
{
    if (!config_get(call->server->config, KEY_GITHUB_APP_ID))
        return db_keep(call->db, json_pack("{s:s}", "kind", "none"));
    json_t *grant = forge_ask(&call->server->forge, "status",
                              json_pack("{s:[s]}", "repositories", name), error);
    return db_keep(call->db, grant)
               ?: refuse_as(error, g_error_matches(*error, POSTERN_ERROR, ERROR_NO_CREDENTIAL)
                                       ? 404
                                       : 502);
}

/* The GitHub App can reach every installation, so the operator assigns each installation to one
 * team workspace. Returns whether this one belongs to the caller's. */
static bool claim_installation(Call *call, const char *installation, const char *name)
{
    if (permissions_may(&call->actor.permissions, "server:admin")) {
        g_autofree char *account = g_strndup(name, strcspn(name, "/"));
        db_rows(
            call->db,
            "INSERT INTO installations VALUES ($1, $2, 'active', $3) ON CONFLICT (id) DO UPDATE "
            "SET workspace = coalesce(installations.workspace, $3)",
            TEXT(installation), TEXT(account), TEXT(call->actor.team));
    }
    /* GitHub has just given a token for it, so it is not suspended, whatever was last delivered. */
    return db_row(call->db,
                  "UPDATE installations SET status = 'active' WHERE id = $1 AND workspace = $2 AND "
                  "status <> 'deleted' RETURNING id",
                  TEXT(installation), TEXT(call->actor.team));
}

static json_t *create_repository(Call *call, GError **error)
{
    g_autofree char *name = g_ascii_strdown(json_get_string(call->body, "name"), -1);
    g_autoptr(Remote) remote = remote_parse(name, forge_host(&call->server->forge), error);
    if (!remote)
        return NULL;
    if (g_str_has_suffix(remote->path, ".git"))
        return refuse(error, 400, "give the repository's name without .git at the end");
    const json_t *grant = ask_status(call, remote->path, error);
    if (!grant && !g_error_matches(*error, REFUSAL, 404))
        return NULL;
    g_clear_error(error);
    submit_lock(call->db, call->actor.team);
    json_int_t number = json_get_integer(grant, "installation");
    g_autofree char *installation = number ? g_strdup_printf("%lld", number) : NULL;
    /* With no GitHub App, a worker fetches with its own user's credentials, which may reach
     * private repositories. So only the operator may add a repository then. */
    if (!grant || !permissions_has_repo(&call->actor.permissions, remote->path) ||
        !(installation ? claim_installation(call, installation, name)
                       : permissions_may(&call->actor.permissions, "server:admin")))
        return refuse(error, 404,
                      "the repository is in none of this workspace's installations of the GitHub "
                      "App; install the App on it, or ask the server's operator to add it");
    const json_t *project =
        call_find_project(call, json_get_string(call->body, "project") ?: "default", error);
    if (!project)
        return NULL;
    db_rows(call->db,
            "INSERT INTO repositories (id, workspace, project, name, installation) VALUES ($1, $2, "
            "$3, $4, $5) "
            "ON CONFLICT (name, workspace) DO UPDATE SET installation = $5, removed = 0",
            TEXT(server_new_id(call->server, call->db)), TEXT(call->actor.team),
            FIELD(project, "name"), TEXT(remote->path), TEXT(installation));
    const json_t *row = call_find_repository(call, remote->path, error);
    if (row && json_object_get(call->body, "project") &&
        !json_member_is(row, "project", json_get_string(project, "name")))
        return refuse(error, 409,
                      "the repository is already in the project %s; to move it, remove it first",
                      json_get_string(row, "project"));
    return row ? present_repository(row) : NULL;
}

static json_t *delete_repository(Call *call, GError **error G_GNUC_UNUSED)
{
    Db *db = call->db;
    DbValue team = TEXT(call->actor.team), name = FIELD(call->found, "name");
    submit_lock(db, call->actor.team);
    queue_stop_all(
        db,
        db_rows(db,
                "SELECT id FROM runs WHERE workspace = $1 AND repository = $2 AND ended IS NULL",
                team, name),
        QUEUE_CANCELLED, "the run's repository was removed from the server");
    db_rows(db, "DELETE FROM secrets WHERE workspace = $1 AND scope = 'repo:' || $2", team, name);
    db_rows(db, "DELETE FROM repositories WHERE id = $1", FIELD(call->found, "id"));
    return json_object();
}

static json_t *get_credential(Call *call, GError **error)
{
    const json_t *grant = ask_status(call, json_get_string(call->found, "name"), error);
    return grant ? call_pick(grant, "kind login granted unavailable") : NULL;
}

const NamedHandler api_projects[] = {{"list_projects", list_projects},
                                     {"get_project", get_project},
                                     {"create_project", create_project},
                                     {"update_project", update_project},
                                     {"delete_project", delete_project},
                                     {"list_repositories", list_repositories},
                                     {"get_repository", get_repository},
                                     {"create_repository", create_repository},
                                     {"delete_repository", delete_repository},
                                     {"get_credential", get_credential},
                                     {NULL}};
