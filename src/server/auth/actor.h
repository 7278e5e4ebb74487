/* The actor: the person on whose behalf the server does something, with their permissions as
 * they are in the database now. An actor is loaded from an API token, a GitHub account, a Slack
 * account, or the creator of a run. The caller must already have verified that identity. */
#pragma once

#include "policy/permissions.h"
#include "server/server.h"

/* A zeroed Actor is valid, and has no permissions. */
typedef struct {
    json_t *row;        /* the member's database row; owns the strings below */
    const char *team;   /* the id of the team workspace */
    const char *member; /* the member's id; NULL for a GitHub user who is not a member */
    const char *name;
    const char *token; /* the id of the API token in use, or NULL */
    Permissions permissions;
} Actor;

void actor_clear(Actor *actor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Actor, actor_clear)

/* Loads the member who owns the API token whose hash is `hash`. Returns false if the token is
 * unknown or has expired. */
bool actor_of_token(Actor *actor, Db *db, const char *hash);

/* Loads the member of `team` who has this GitHub account. If there is none, the actor is a
 * non-member with ROLE_COLLABORATOR. `user` is GitHub's {"id", "login"}. */
void actor_of_github(Actor *actor, Db *db, const char *team, const json_t *user);

/* Loads the member of `team` whose Slack id is `user`. Returns false if there is none, since
 * only members may act from Slack. */
bool actor_of_slack(Actor *actor, Db *db, const char *team, const char *user);

/* Loads the creator of `run`, a row of the table runs. They have their current permissions,
 * limited to the grants of the token that created the run. */
void actor_of_run(Actor *actor, Db *db, const json_t *run);

/* The permissions of `member`, a row of the table members in the actor's team workspace. `token`
 * holds the grants of a token that limits them, or is NULL for the member's full permissions. */
Permissions actor_permissions_of(const Actor *actor, const json_t *member, const json_t *token);

/* A SQL condition that selects the runs whose team workspace, repository and channel the actor
 * may see. It fits any table with those three columns. It uses $1 to $4, so ACTOR_SEES_VALUES()
 * must supply the statement's first four values. */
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

/* Removes the names that the actor may not see from every "repos" and "channels" list in the
 * object `value`, and in the objects nested in it. */
void actor_remove_hidden(const Actor *actor, json_t *value);

/* Adds an entry to the audit log. `status` is the operation's HTTP status. Takes over `detail`,
 * whose "repository", "channel" or "scope" decides who may read the entry. */
void actor_audit(Server *server, Db *db, const Actor *actor, const char *operation, int status,
                 json_t *detail);
