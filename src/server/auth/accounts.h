/* New workspaces and tokens. Nothing here checks who asks, and nothing is committed. */
#pragma once

#include "server/server.h"

/* The row, with its "token". `expires` is 0 for never. */
json_t *accounts_create_token(Server *server, Db *db, const char *member, const char *name,
                              const json_t *grants, json_int_t expires);

/* With a project "default", and an owner "admin" who has all grants. Returns {"id", "name",
 * "token"}, or NULL if the name is taken. */
json_t *accounts_create_team(Server *server, Db *db, const char *name, bool of_operator);

/* A token for the server's operator: with `always`, or if there is no workspace yet. Else NULL. */
const char *founding_operator(Server *server, Db *db, bool always);

/* Lists that have "all". The session owns them. */
json_t *accounts_all_grants(Db *db);
