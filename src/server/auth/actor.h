/* On whose behalf something is done. */
#pragma once

#include "policy/permissions.h"
#include "server/server.h"

/* Starts zeroed, which may do nothing. */
typedef struct {
    json_t *row; /* owns the rest */
    const char *team;
    const char *member; /* an id; NULL for a guest */
    const char *name;
    const char *token; /* an id; or NULL */
    Permissions permissions;
} Actor;

void actor_clear(Actor *actor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Actor, actor_clear)

/* False if the token is unknown or has expired. */
bool actor_of_token(Actor *actor, Db *db, const char *hash);

/* The member with that account, or else a guest. `user` is GitHub's {"id", "login"}. */
void actor_of_github(Actor *actor, Db *db, const char *team, const json_t *user);

/* The member with that Slack account. False if there is none: Slack has no guests. */
bool actor_of_slack(Actor *actor, Db *db, const char *team, const char *user);

/* Its creator as they are now, and no wider than the token that made it. */
void actor_of_run(Actor *actor, Db *db, const json_t *run);

/* What a row of members may do, with a token of these grants; or in person, if they are NULL. */
Permissions actor_permissions_of(const Actor *actor, const json_t *member, const json_t *token);

/* A condition on the table runs, and its values, which must be the first four. */
#define ACTOR_SEES_RUN                                                                     \
    "workspace = $1 AND (repository IS NULL OR (repository NOT IN (SELECT value FROM "     \
    "json_each($2)) "                                                                      \
    "AND (CAST($3 AS TEXT) IS NULL OR repository IN (SELECT value FROM json_each($3))))) " \
    "AND (channel IS NULL OR CAST($4 AS TEXT) IS NULL OR channel IN (SELECT value FROM "   \
    "json_each($4)))"
#define ACTOR_SEES_VALUES(actor)                                        \
    TEXT((actor)->team), JSON(json_object_get((actor)->row, "hidden")), \
        JSON(json_object_get((actor)->row, "repos")),                   \
        JSON(json_object_get((actor)->row, "channels"))

/* Takes the names that are out of sight from each list of "repos" or "channels" in an object. */
void actor_remove_hidden(const Actor *actor, json_t *value);

/* Adds an entry to the audit log. Takes `detail`, whose "repository", "channel" or "scope" says who
 * may see it. */
void actor_audit(Server *server, Db *db, const Actor *actor, const char *operation, int status,
                 json_t *detail);
