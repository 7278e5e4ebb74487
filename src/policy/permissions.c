#include "policy/permissions.h"

#include "base/names.h"

typedef enum {
    BASELINE,            /* comes with the row's role, and with every higher role */
    EXPLICIT,            /* must be granted by name, or by "all" to an admin or owner */
    OPERATOR_ONLY,       /* only for the server's operator */
    OPERATOR_TOKEN_ONLY, /* for the operator, and a token must list it by name */
} ActionKind;

static const struct {
    const char *name;
    ActionKind kind;
    Role role;
} actions[] = {
    {"project:read", BASELINE, ROLE_MEMBER},
    {"run:read", BASELINE, ROLE_COLLABORATOR},
    {"run:write", BASELINE, ROLE_COLLABORATOR},
    {"run:publish", BASELINE, ROLE_COLLABORATOR},
    {"approval:write", BASELINE, ROLE_MEMBER},
    {"member:read", BASELINE, ROLE_MEMBER},
    {"token:write", BASELINE, ROLE_MEMBER},
    {"run:manage", BASELINE, ROLE_ADMIN},
    {"project:write", BASELINE, ROLE_ADMIN},
    {"secret:read", BASELINE, ROLE_ADMIN},
    {"secret:write", BASELINE, ROLE_ADMIN},
    {"mcp:read", BASELINE, ROLE_ADMIN},
    {"mcp:write", BASELINE, ROLE_ADMIN},
    {"credential:read", BASELINE, ROLE_ADMIN},
    {"member:write", BASELINE, ROLE_ADMIN},
    {"audit:read", BASELINE, ROLE_ADMIN},
    {"workspace:write", BASELINE, ROLE_OWNER},
    {"repo:write", EXPLICIT},
    {"server:admin", OPERATOR_ONLY},
    {"metrics:read", OPERATOR_ONLY},
    {"worker:run", OPERATOR_TOKEN_ONLY},
};

Role permissions_role(const char *name)
{
    static const char *const words[] = {
        [ROLE_MEMBER] = "member", [ROLE_ADMIN] = "admin", [ROLE_OWNER] = "owner"};
    int role = names_find(&(Names)NAMES_OF(words), name);
    return role < 0 ? ROLE_NONE : (Role)role;
}

static bool names(const json_t *grants, const char *list, const char *name)
{
    return json_has_string(json_object_get(grants, list), name);
}

static bool lists(const json_t *grants, const char *list, const char *name)
{
    return names(grants, list, name) || names(grants, list, GRANT_ALL);
}

static int find(const char *action)
{
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        if (g_str_equal(actions[i].name, action))
            return (int)i;
    return -1;
}

static bool member_may(const Permissions *who, const char *action, ActionKind kind, Role role)
{
    if (kind >= OPERATOR_ONLY)
        return who->is_operator;
    if (kind == BASELINE && who->role >= role)
        return true;
    return names(who->grants, "actions", action) || (kind == EXPLICIT && who->role >= ROLE_ADMIN &&
                                                     names(who->grants, "actions", GRANT_ALL));
}

bool permissions_may(const Permissions *who, const char *action)
{
    int at = find(action);
    if (who->role == ROLE_NONE || (at < 0 && !g_str_has_prefix(action, GRANT_AGENT)))
        return false;
    ActionKind kind = at < 0 ? EXPLICIT : actions[at].kind;
    return member_may(who, action, kind, at < 0 ? ROLE_NONE : actions[at].role) &&
           (!who->token ||
            (kind == OPERATOR_TOKEN_ONLY ? names : lists)(who->token, "actions", action));
}

bool permissions_has_agent(const Permissions *who, const char *agent_or_profile)
{
    g_autofree char *action = g_strconcat(GRANT_AGENT, agent_or_profile, NULL);
    return !agent_or_profile || !names(who->restricted, "agents", agent_or_profile) ||
           permissions_may(who, action);
}

bool permissions_has_repo(const Permissions *who, const char *repo)
{
    return !repo ||
           ((!names(who->restricted, "repos", repo) || lists(who->grants, "repos", repo)) &&
            (!who->token || lists(who->token, "repos", repo)));
}

bool permissions_has_channel(const Permissions *who, const char *channel)
{
    return !channel || (lists(who->grants, "channels", channel) &&
                        (!who->token || lists(who->token, "channels", channel)));
}

typedef bool (*Has)(const Permissions *who, const char *name);

static json_t *select_from(json_t *into, const Permissions *who, const json_t *grants,
                           const char *list, Has has, bool wanted)
{
    g_auto(GStrv) all = json_to_strv(json_object_get(grants, list));
    for (char **name = all; *name; name++)
        if (has(who, *name) == wanted)
            json_array_append_new(into, json_string(*name));
    return into;
}

json_t *permissions_visibility(const Permissions *who)
{
    json_t *sight = json_pack(
        "{s:o}", "hidden",
        select_from(json_array(), who, who->restricted, "repos", permissions_has_repo, false));
    if (!permissions_has_repo(who, GRANT_ALL))
        json_object_set_new(
            sight, "repos",
            select_from(json_array(), who, who->token, "repos", permissions_has_repo, true));
    if (!permissions_has_channel(who, GRANT_ALL)) {
        json_t *own =
            select_from(json_array(), who, who->grants, "channels", permissions_has_channel, true);
        json_object_set_new(
            sight, "channels",
            select_from(own, who, who->token, "channels", permissions_has_channel, true));
    }
    return sight;
}

json_t *permissions_actions(const Permissions *who)
{
    json_t *list = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        if (permissions_may(who, actions[i].name))
            json_array_append_new(list, json_string(actions[i].name));
    return list;
}

bool permissions_check_grants(const json_t *grants, Role role, GError **error)
{
    g_auto(GStrv) listed = json_to_strv(json_object_get(grants, "actions"));
    for (char **action = listed; *action; action++) {
        int at = find(*action);
        bool is_all = g_str_equal(*action, GRANT_ALL);
        if (is_all && role == ROLE_MEMBER)
            return fail(error, "only an admin or an owner can be granted \"all\" actions; for a "
                               "member, list each action");
        if (at < 0 && !is_all && !g_str_has_prefix(*action, GRANT_AGENT))
            return fail(error, "there is no action \"%.80s\"", *action);
        if (at >= 0 && actions[at].kind >= OPERATOR_ONLY && role != ROLE_NONE)
            return fail(
                error,
                "only the server's operator has the action %s, so it cannot be granted to a member",
                *action);
    }
    return true;
}

/* Whether `who` holds a grant for `name`. Every name is treated as restricted here, since the team
 * workspace may restrict it later. */
static bool holds(const Permissions *who, const char *list, const char *name)
{
    if (g_str_equal(list, "actions"))
        return g_str_has_prefix(name, GRANT_AGENT)
                   ? permissions_may(who, name)
                   : g_str_equal(name, GRANT_ALL) && permissions_may(who, GRANT_AGENT);
    return lists(who->grants, list, name) && (!who->token || lists(who->token, list, name));
}

bool permissions_covers(const Permissions *who, const Permissions *other)
{
    bool covers = who->role >= other->role && who->is_operator >= other->is_operator &&
                  (permissions_has_repo(who, GRANT_ALL) || !permissions_has_repo(other, GRANT_ALL));
    /* Whoever administers the server makes the workers' tokens. */
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        covers &= !permissions_may(other, actions[i].name) ||
                  permissions_may(who, actions[i].kind == OPERATOR_TOKEN_ONLY ? "server:admin"
                                                                              : actions[i].name);
    static const char *const kinds[] = {"actions", "repos", "channels"};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(kinds); i++) {
        const char *list = kinds[i / 2];
        g_auto(GStrv) listed =
            json_to_strv(json_object_get(i % 2 ? other->token : other->grants, list));
        for (char **name = listed; *name; name++)
            covers &= (!holds(other, list, *name) || holds(who, list, *name)) &&
                      (!g_str_equal(list, "repos") || !permissions_has_repo(other, *name) ||
                       permissions_has_repo(who, *name));
    }
    return covers;
}

bool permissions_token_covers(const json_t *token, const json_t *other)
{
    g_autoptr(json_t) all = json_pack("{s:[s], s:[s], s:[s]}", "actions", GRANT_ALL, "repos",
                                      GRANT_ALL, "channels", GRANT_ALL);
    return permissions_covers(&(Permissions){ROLE_OWNER, true, all, token},
                              &(Permissions){ROLE_OWNER, true, all, other});
}
