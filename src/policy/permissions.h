/* Who may do what on a server. Whatever is not granted here is denied. Pure.
 *
 * Grants are {"actions", "repos", "channels"}: lists in which "all" stands for every one. A member
 * has the baseline of their role and their own grants. A token has what is both its member's and
 * listed for it. */
#pragma once

#include "base/json.h"

#define GRANT_ALL "all"
#define GRANT_AGENT "agent:run:" /* and the name of an agent or a profile */

typedef enum {
    ROLE_NONE,
    ROLE_GUEST, /* someone who has write access on GitHub, and is no member */
    ROLE_MEMBER,
    ROLE_ADMIN,
    ROLE_OWNER,
} Role;

/* Borrows its members. */
typedef struct {
    Role role;
    bool is_operator;
    const json_t *grants;
    const json_t *token;      /* its grants; NULL if the member acts in person */
    const json_t *restricted; /* the workspace's {"agents", "repos"} */
} Permissions;

/* Of "owner", "admin" or "member"; else ROLE_NONE. */
Role permissions_role(const char *name);

bool permissions_may(const Permissions *who, const char *action);

/* Names are in lower case. NULL is always allowed. */
bool permissions_has_agent(const Permissions *who, const char *agent_or_profile);
bool permissions_has_repo(const Permissions *who, const char *repo);
bool permissions_has_channel(const Permissions *who, const char *channel);

/* The last two as lists, for a query: {"hidden": repos that are out of sight, "repos" and
 * "channels": the only ones in sight, or absent for all}. */
json_t *permissions_sight(const Permissions *who);

/* Every action of the table that they may take. */
json_t *permissions_actions(const Permissions *who);

/* Whether each action is known. For a member, `role` is theirs; for a token it is ROLE_NONE. */
bool permissions_check_grants(const json_t *grants, Role role, GError **error);

/* Whether `who` has all that `other` has, and so gains nothing by making or changing them. */
bool permissions_covers(const Permissions *who, const Permissions *other);

/* The same for two tokens' lists, whatever their member may come to have. */
bool permissions_lists_all_of(const json_t *token, const json_t *other);
