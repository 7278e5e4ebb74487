#include "server/auth/actor.h"

void actor_clear(Actor *actor)
{
    json_decref(actor->row);
    *actor = (Actor){0};
}

Permissions actor_permissions_of(const Actor *actor, const json_t *member, const json_t *token)
{
    return (Permissions){permissions_role(json_get_string(member, "role")),
                         json_get_integer(member, "operator") != 0,
                         json_object_get(member, "grants"), token,
                         json_object_get(actor->row, "restrict")};
}

static void adopt(Actor *actor, json_t *row)
{
    actor_clear(actor);
    *actor =
        (Actor){json_incref(row), json_get_string(row, "workspace"), json_get_string(row, "id"),
                json_get_string(row, "name"), json_get_string(row, "token_id")};
    actor->permissions = actor_permissions_of(actor, row, json_object_get(row, "token"));
    if (row && !actor->member)
        actor->permissions.role = ROLE_COLLABORATOR;
    json_object_update_new(row, permissions_visibility(&actor->permissions));
}

bool actor_of_token(Actor *actor, Db *db, const char *hash)
{
    adopt(
        actor,
        db_row(
            db,
            "SELECT m.*, w.name AS workspace_name, w.restrict_json, t.id AS token_id, "
            "t.grants_json AS token_json, t.expires, t.maker, t.is_session, t.origin FROM tokens t "
            "JOIN members m ON m.id = t.member JOIN workspaces w ON w.id = m.workspace "
            "WHERE t.hash = $1 AND (t.expires IS NULL OR t.expires > now_ms())",
            TEXT(hash)));
    return actor->row != NULL;
}

#define TEAM_AND_MEMBER(condition)                                                                \
    "SELECT w.id AS workspace, w.restrict_json, m.id, m.name, m.role, m.operator, m.grants_json " \
    "FROM workspaces w LEFT JOIN members m ON m.workspace = w.id AND " condition                  \
    " WHERE w.id = $1"

void actor_of_github(Actor *actor, Db *db, const char *team, const json_t *user)
{
    json_t *row = db_row(db, TEAM_AND_MEMBER("m.github_id = $2"), TEXT(team),
                         NUMBER(json_get_integer(user, "id")));
    json_object_update_missing_new(
        row, json_pack("{s:s+}", "name", "github:", json_get_string(user, "login") ?: "unknown"));
    adopt(actor, row);
}

bool actor_of_slack(Actor *actor, Db *db, const char *team, const char *user)
{
    json_t *row = db_row(db, TEAM_AND_MEMBER("m.slack_id = $2"), TEXT(team), TEXT(user));
    adopt(actor, json_get_string(row, "id") ? row : NULL);
    return actor->row != NULL;
}

void actor_of_run(Actor *actor, Db *db, const json_t *run)
{
    json_t *row =
        db_row(db, TEAM_AND_MEMBER("m.id = $2"), FIELD(run, "workspace"), FIELD(run, "creator"));
    json_object_set(row, "name", json_object_get(run, "creator_name"));
    json_object_set(row, "token", json_object_get(run, "token"));
    adopt(actor, row);
}

static const char *after_prefix(const char *text, const char *prefix)
{
    return text && g_str_has_prefix(text, prefix) ? text + strlen(prefix) : NULL;
}

void actor_audit(Server *server, Db *db, const Actor *actor, const char *operation, int status,
                 json_t *detail)
{
    const char *scope = json_get_string(detail, "scope");
    db_rows(db, "INSERT INTO audit VALUES ($1, $2, now_ms(), $3, $4, $5, $6, $7, lower($8), $9)",
            TEXT(server_new_id(server, db)), TEXT(actor->team), TEXT(actor->name),
            TEXT(actor->token), TEXT(operation), NUMBER(status), JSON(db_keep(db, detail)),
            TEXT(json_get_string(detail, "repository") ?: after_prefix(scope, "repo:")),
            TEXT(json_get_string(detail, "channel") ?: after_prefix(scope, "channel:")));
}

void actor_remove_hidden(const Actor *actor, json_t *value)
{
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member) {
        bool (*has)(const Permissions *, const char *) =
            g_str_equal(key, "repos")      ? permissions_has_repo
            : g_str_equal(key, "channels") ? permissions_has_channel
                                           : NULL;
        for (size_t i = has ? json_array_size(member) : 0; i-- > 0;) {
            g_autofree char *name =
                g_ascii_strdown(json_string_value(json_array_get(member, i)) ?: GRANT_ALL, -1);
            if (!g_str_equal(name, GRANT_ALL) && !has(&actor->permissions, name))
                json_array_remove(member, i);
        }
        actor_remove_hidden(actor, member);
    }
}
