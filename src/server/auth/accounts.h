/* Creates team workspaces (the server's tenants) and API tokens in the database, for the API's
 * handlers and for the server's first start. The caller must have checked that this is allowed,
 * and must commit. `db` owns every result. */
#pragma once

#include "server/server.h"

/* Creates a token for the member whose id is `member`. Returns its row, with the secret added as
 * "token"; only a hash is stored. `grants` is as in policy/permissions.h. `expires` is in
 * milliseconds since the epoch, or 0 for never. */
json_t *accounts_create_token(Server *server, Db *db, const char *member, const char *name,
                              const json_t *grants, json_int_t expires);

/* Creates a team workspace with a project "default" and an owner "admin" who has every grant.
 * With `of_operator`, that owner is also the operator, who administers the whole server. Returns
 * {"id", "name", "token"} with the owner's first token, or NULL if the name is taken. */
json_t *accounts_create_team(Server *server, Db *db, const char *name, bool of_operator);

/* Returns a new token for the server's operator. On an empty database this first creates the
 * team workspace "default". If the operator already exists, a token is made only with `always`,
 * and otherwise the result is NULL. */
const char *accounts_operator_token(Server *server, Db *db, bool always);

/* Returns grants that allow all actions, repositories and channels. */
json_t *accounts_all_grants(Db *db);
