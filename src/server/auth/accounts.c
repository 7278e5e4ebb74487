#include "server/auth/accounts.h"

#include "policy/permissions.h"
#include "server/secrets/keyring.h"

json_t *accounts_all_grants(Db *db)
{
    return db_keep(db, json_pack("{s:[s], s:[s], s:[s]}", "actions", GRANT_ALL, "repos", GRANT_ALL,
                                 "channels", GRANT_ALL));
}

json_t *accounts_create_token(Server *server, Db *db, const char *member, const char *name,
                              const json_t *grants, json_int_t expires)
{
    g_autofree char *token = keyring_new_token("pst_"), *hash = keyring_hash(token);
    json_t *row =
        db_row(db,
               "INSERT INTO tokens (id, member, name, hash, grants_json, created, expires) VALUES "
               "($1, $2, $3, $4, $5, now_ms(), nullif($6, 0)) RETURNING *",
               TEXT(server_new_id(server, db)), TEXT(member), TEXT(name), TEXT(hash), JSON(grants),
               NUMBER(expires));
    json_object_set_new(row, "token", json_string(token));
    return row;
}

json_t *accounts_create_team(Server *server, Db *db, const char *name, bool of_operator)
{
    json_t *team = db_row(db,
                          "INSERT INTO workspaces (id, name, restrict_json) VALUES ($1, $2, "
                          "'{}') ON CONFLICT DO NOTHING RETURNING id, name",
                          TEXT(server_new_id(server, db)), TEXT(name));
    if (!team)
        return NULL;
    const char *owner = server_new_id(server, db);
    db_rows(db, "INSERT INTO projects VALUES ($1, $2, 'default', '{}')",
            TEXT(server_new_id(server, db)), FIELD(team, "id"));
    db_rows(db,
            "INSERT INTO members (id, workspace, name, role, operator, grants_json) VALUES ($1, "
            "$2, 'admin', 'owner', $3, $4)",
            TEXT(owner), FIELD(team, "id"), NUMBER(of_operator), JSON(accounts_all_grants(db)));
    json_object_set(team, "token",
                    json_object_get(accounts_create_token(server, db, owner, "first",
                                                          accounts_all_grants(db), 0),
                                    "token"));
    return team;
}

const char *accounts_operator_token(Server *server, Db *db, bool always)
{
    db_lock(db, "founding");
    const char *member =
        json_get_string(db_row(db, "SELECT id FROM members WHERE operator = 1"), "id");
    if (!member)
        return json_get_string(accounts_create_team(server, db, "default", true), "token");
    return always ? json_get_string(accounts_create_token(server, db, member, "recovery",
                                                          accounts_all_grants(db), 0),
                                    "token")
                  : NULL;
}
