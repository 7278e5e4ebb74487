/* Decides what a user or an API token may do on a Postern server. The server calls this module for
 * each request, with data from its own database. Whatever is not granted here is denied. This
 * module does no I/O.
 *
 * An action is a name such as "run:read". A member of a team workspace may take the actions that
 * come with their role, and those in their own grants. Grants are a JSON object with three lists of
 * names, "actions", "repos" and "channels", in which "all" stands for every name. A token has
 * grants of its own, and may do only what both those grants and its member's permissions allow.
 * docs/access.md has the table of roles. */
#pragma once

#include "base/json.h"

#define GRANT_ALL "all"
#define GRANT_AGENT "agent:run:" /* followed by the name of an agent or a profile */

/* Each role has the actions of the roles before it. */
typedef enum {
    ROLE_NONE,
    ROLE_COLLABORATOR, /* has write access on GitHub, but is not a member */
    ROLE_MEMBER,
    ROLE_ADMIN,
    ROLE_OWNER,
} Role;

/* The permissions of whoever makes a request. The JSON values are borrowed. */
typedef struct {
    Role role;
    bool is_operator;     /* the member runs the server itself */
    const json_t *grants; /* the member's own grants */
    const json_t *token;  /* the grants of the token in use; NULL if the member acts in person */
    /* The team workspace's {"agents", "repos"}: names that only those with a grant may use. */
    const json_t *restricted;
} Permissions;

/* Returns the role named "owner", "admin" or "member", and ROLE_NONE for any other name. */
Role permissions_role(const char *name);

/* Whether `who` may take `action`. An unknown action is denied. */
bool permissions_may(const Permissions *who, const char *action);

/* These three say whether `who` may use an agent or profile, a repository, or a channel. The name
 * must be in lower case. A NULL name is always allowed. */
bool permissions_has_agent(const Permissions *who, const char *agent_or_profile);
bool permissions_has_repo(const Permissions *who, const char *repo);
bool permissions_has_channel(const Permissions *who, const char *channel);

/* Returns what `who` may see, as lists for a database query. "hidden" lists the repositories to
 * leave out. "repos" and "channels" list the only ones that are visible, and each is absent if
 * there is no such limit. */
json_t *permissions_visibility(const Permissions *who);

/* Returns a JSON array of the actions that `who` may take, apart from those that begin with
 * GRANT_AGENT. */
json_t *permissions_actions(const Permissions *who);

/* Checks that each action in `grants` exists and may be granted. `role` is the role of the member
 * who would get the grants, or ROLE_NONE if they are for a token. */
bool permissions_check_grants(const json_t *grants, Role role, GError **error);

/* Whether `who` has every permission that `other` has. If so, `who` gains nothing by creating or
 * changing that member or token. */
bool permissions_covers(const Permissions *who, const Permissions *other);

/* Whether the grants of the token `token` include all those of the token `other`, whatever
 * permissions their member has now or gets later. */
bool permissions_token_covers(const json_t *token, const json_t *other);
