/* The API's handlers for members, their tokens, and the team workspace's list of restricted
 * agents and repositories. One rule runs through them: nobody may give or change a permission
 * that they do not have themselves. */
#include "base/units.h"
#include "server/auth/accounts.h"
#include "server/auth/session.h"
#include "server/http/router.h"
#include "server/runs/queue.h"
#include "server/runs/submit.h"

enum {
    MEMBERS_MAX = 10000,
    TOKENS_MAX = 200, /* of one member */
    MAKERS_MAX = 16,  /* members through whom one token may have been passed on */
};

/* GitHub ignores letter case, so a grant must as well. */
static json_t *in_lower_case(Call *call, const json_t *lists)
{
    g_autofree char *text = json_print(lists ?: db_keep(call->db, json_object()), false),
                    *lower = g_ascii_strdown(text, -1);
    return db_keep(call->db, json_parse(span_of(lower), NULL));
}

static bool check_covers(const Call *call, const json_t *member, const json_t *token,
                         GError **error)
{
    Permissions other = actor_permissions_of(&call->actor, member, token);
    return permissions_covers(&call->actor.permissions, &other) ||
           refuse(error, 403,
                  "you cannot create, change or remove a member or a token that has more "
                  "permissions than your own token");
}

static json_t *me(Call *call, GError **error G_GNUC_UNUSED)
{
    const Actor *actor = &call->actor;
    return json_pack("{s:O, s:s, s:O, s:o}", "workspace",
                     json_object_get(actor->row, "workspace_name"), "member", actor->name, "role",
                     json_object_get(actor->row, "role"), "actions",
                     permissions_actions(&actor->permissions));
}

static json_t *get_restrict(Call *call, GError **error G_GNUC_UNUSED)
{
    json_t *shown = json_deep_copy(call->actor.permissions.restricted);
    actor_remove_hidden(&call->actor, shown);
    return shown;
}

static json_t *set_restrict(Call *call, GError **error)
{
    if (!permissions_has_repo(&call->actor.permissions, GRANT_ALL) ||
        json_array_size(json_object_get(call->actor.row, "hidden")) > 0)
        return refuse(error, 403,
                      "to change the restrictions, you need a grant of all repositories, including "
                      "the restricted ones");
    json_t *lists = in_lower_case(call, call->body);
    db_rows(call->db, "UPDATE workspaces SET restrict_json = $2 WHERE id = $1",
            TEXT(call->actor.team), JSON(lists));
    return json_incref(lists);
}

static json_t *present_member(const json_t *row)
{
    return call_pick(row, "id name role github_id slack_id grants");
}

static json_t *list_members(Call *call, GError **error)
{
    return call_page(call, present_member, error, "SELECT * FROM members WHERE workspace = $1",
                     TEXT(call->actor.team));
}

static bool check_member(Call *call, json_t *member, GError **error)
{
    json_object_set(member, "grants", in_lower_case(call, json_object_get(member, "grants")));
    if (!permissions_check_grants(json_object_get(member, "grants"),
                                  permissions_role(json_get_string(member, "role")), error) ||
        !check_covers(call, member, NULL, error))
        return false;
    return !db_row(call->db,
                   "SELECT id FROM members WHERE workspace = $1 AND id <> $2 AND (name = $3 OR "
                   "github_id = $4 OR slack_id = $5)",
                   TEXT(call->actor.team), FIELD(member, "id"), FIELD(member, "name"),
                   NUMBER(json_get_integer(member, "github_id")), FIELD(member, "slack_id")) ||
           refuse(error, 409,
                  "another member already has this name, GitHub account or Slack account");
}

static json_t *create_member(Call *call, GError **error)
{
    json_t *member = call->body;
    submit_lock(call->db, call->actor.team);
    json_object_update_missing_new(
        member,
        json_pack("{s:s, s:s}", "id", server_new_id(call->server, call->db), "role", "member"));
    if (!check_member(call, member, error))
        return NULL;
    if (json_get_integer(db_row(call->db, "SELECT count(*) AS n FROM members WHERE workspace = $1",
                                TEXT(call->actor.team)),
                         "n") >= MEMBERS_MAX)
        return refuse(error, 409,
                      "the workspace has %d members, which is the limit; remove one first",
                      MEMBERS_MAX);
    return present_member(
        db_row(call->db,
               "INSERT INTO members (id, workspace, name, role, github_id, grants_json, slack_id) "
               "VALUES ($1, $2, $3, $4, $5, $6, nullif($7, '')) RETURNING *",
               FIELD(member, "id"), TEXT(call->actor.team), FIELD(member, "name"),
               FIELD(member, "role"), FIELD(member, "github_id"),
               JSON(json_object_get(member, "grants")), FIELD(member, "slack_id")));
}

static json_t *lock_member(Call *call, GError **error)
{
    submit_lock(call->db, call->actor.team);
    json_t *member = call_find_member(call, json_get_string(call->found, "name"), error);
    return member && check_covers(call, member, NULL, error) ? member : NULL;
}

static bool check_an_owner_is_left(const Call *call, GError **error)
{
    bool was_operator = json_get_integer(call->found, "operator");
    return db_row(call->db,
                  "SELECT id FROM members WHERE workspace = $1 AND role = 'owner' AND operator >= "
                  "$2 LIMIT 1",
                  TEXT(call->actor.team), NUMBER(was_operator)) ||
           refuse(error, 409,
                  was_operator
                      ? "the server's operator must stay an owner, and cannot be removed"
                      : "a workspace must keep an owner; make another member an owner first");
}

/* A token's "maker" column lists, separated by spaces, the ids of the members who created it for
 * someone else, or who so created a token from which it descends. */
static char **makers_of(const json_t *token)
{
    return g_strsplit(json_get_text(token, "maker"), " ", -1);
}

static Permissions permissions_of(const Call *call, const char *member, const json_t *token)
{
    return actor_permissions_of(
        &call->actor, db_row(call->db, "SELECT * FROM members WHERE id = $1", TEXT(member)), token);
}

static bool is_covered_by_its_makers(const Call *call, const json_t *token)
{
    Permissions given =
        permissions_of(call, json_get_string(token, "member"), json_object_get(token, "grants"));
    g_auto(GStrv) makers = makers_of(token);
    for (char **id = makers; *id; id++) {
        Permissions maker = permissions_of(call, *id, NULL);
        if (!permissions_may(&maker, "member:write") || !permissions_covers(&maker, &given))
            return false;
    }
    return true;
}

/* A member who created a token for someone else may have kept a copy, and so may also hold every
 * token made with it. Such a token is deleted once one of its makers has fewer permissions than
 * it does. */
static void end_given_tokens(Call *call)
{
    const json_t *tokens =
        db_rows(call->db,
                "SELECT t.* FROM tokens t JOIN members m ON m.id = t.member WHERE m.workspace = $1 "
                "AND maker IS NOT NULL AND (member = $2 OR maker LIKE '%' || $2 || '%')",
                TEXT(call->actor.team), FIELD(call->found, "id"));
    for (size_t i = 0; i < json_array_size(tokens); i++) {
        const json_t *token = json_array_get(tokens, i);
        if (!is_covered_by_its_makers(call, token))
            db_rows(call->db, "DELETE FROM tokens WHERE id = $1", FIELD(token, "id"));
    }
}

static json_t *update_member(Call *call, GError **error)
{
    json_t *member = lock_member(call, error);
    if (!member || json_object_update(member, call->body) < 0 || !check_member(call, member, error))
        return NULL;
    session_end_if_account_changes(call->db, json_get_string(member, "id"),
                                   json_get_integer(member, "github_id"));
    const json_t *row = db_row(
        call->db,
        "UPDATE members SET role = $2, github_id = nullif($3, 0), "
        "grants_json = $4, slack_id = nullif($5, '') WHERE id = $1 RETURNING *",
        FIELD(member, "id"), FIELD(member, "role"), NUMBER(json_get_integer(member, "github_id")),
        JSON(json_object_get(member, "grants")), FIELD(member, "slack_id"));
    end_given_tokens(call);
    return check_an_owner_is_left(call, error) ? present_member(row) : NULL;
}

/* The member's secrets are deleted too, so that a later member with the same name does not get
 * them. */
static json_t *delete_member(Call *call, GError **error)
{
    Db *db = call->db;
    const json_t *member = lock_member(call, error);
    if (!member)
        return NULL;
    db_rows(db, "DELETE FROM members WHERE id = $1", FIELD(member, "id"));
    if (!check_an_owner_is_left(call, error))
        return NULL;
    end_given_tokens(call);
    queue_stop_all(
        db,
        db_rows(db, "SELECT id FROM runs WHERE workspace = $1 AND ended IS NULL AND creator = $2",
                FIELD(member, "workspace"), FIELD(member, "id")),
        QUEUE_CANCELLED, "the run's creator was removed from the workspace");
    const json_t *entries = db_rows(db,
                                    "SELECT id, scope, meta_json FROM secrets WHERE workspace = $1 "
                                    "AND scope IN ('login', 'user:' || $2)",
                                    FIELD(member, "workspace"), FIELD(member, "name"));
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        if (!json_member_is(entry, "scope", "login") ||
            json_member_is(json_object_get(entry, "meta"), "member",
                           json_get_string(member, "name")))
            db_rows(db, "DELETE FROM secrets WHERE id = $1", FIELD(entry, "id"));
    }
    return json_object();
}

static json_t *present_token(const json_t *row)
{
    json_t *shown = call_pick(row, "id name grants created expires origin token");
    json_object_set(shown, "member", json_object_get(row, "member_name"));
    return shown;
}

static json_t *list_tokens(Call *call, GError **error)
{
    return call_page(call, present_token, error,
                     "SELECT * FROM (SELECT t.*, m.name AS member_name, m.workspace FROM tokens t "
                     "JOIN members m ON m.id = t.member) a "
                     "WHERE workspace = $1 AND (member = $2 OR $3 = 1)",
                     TEXT(call->actor.team), TEXT(call->actor.member),
                     NUMBER(permissions_may(&call->actor.permissions, "member:write")));
}

/* Returns the "maker" column for a token that the actor creates for `member`, which may be
 * empty. */
static char *list_makers(const Actor *actor, const json_t *member, GError **error)
{
    const char *earlier = json_get_text(actor->row, "maker");
    g_auto(GStrv) makers = makers_of(actor->row);
    if (json_member_is(member, "id", actor->member) ||
        g_strv_contains((const char *const *)makers, actor->member))
        return g_strdup(earlier);
    if (g_strv_length(makers) >= MAKERS_MAX)
        return refuse(error, 409,
                      "this token descends from tokens that %d members made for one another, which "
                      "is the limit, so it cannot create a token for another member; ask the first "
                      "of them for a new one",
                      MAKERS_MAX);
    return g_strconcat(earlier, *earlier ? " " : "", actor->member, NULL);
}

static json_t *create_token(Call *call, GError **error)
{
    const char *name = json_get_string(call->body, "member") ?: call->actor.name,
               *life = json_get_string(call->body, "expires_in");
    if (!g_str_equal(name, call->actor.name) &&
        !permissions_may(&call->actor.permissions, "member:write"))
        return refuse(error, 403,
                      "to create a token for another member, you need the permission member:write");
    submit_lock(call->db, call->actor.team);
    const json_t *member = call_find_member(call, name, error),
                 *grants = in_lower_case(call, json_object_get(call->body, "grants"));
    uint64_t life_ms = 0;
    if (!member || (life && !units_parse_duration(life, &life_ms, error)) ||
        !permissions_check_grants(grants, ROLE_NONE, error) ||
        !check_covers(call, member, grants, error) ||
        (!permissions_token_covers(call->actor.permissions.token, grants) &&
         !refuse(error, 403,
                 "you cannot create a token that lists more grants than the token you are using")))
        return NULL;
    const json_t *now = db_row(call->db,
                               "SELECT count(*) AS tokens, now_ms() AS time FROM tokens WHERE "
                               "member = $1 AND is_session = 0",
                               FIELD(member, "id"));
    if (json_get_integer(now, "tokens") >= TOKENS_MAX)
        return refuse(error, 409, "the member has %d tokens, which is the limit; delete one first",
                      TOKENS_MAX);
    g_autofree char *makers = list_makers(&call->actor, member, error);
    if (!makers)
        return NULL;
    /* The new token expires no later than the token that creates it. */
    json_int_t expires =
        MIN(life ? json_get_integer(now, "time") + (json_int_t)life_ms : G_MAXINT64,
            json_get_integer(call->actor.row, "expires") ?: G_MAXINT64);
    json_t *row = accounts_create_token(call->server, call->db, json_get_string(member, "id"),
                                        json_get_string(call->body, "name"), grants,
                                        expires == G_MAXINT64 ? 0 : expires);
    /* A token that is bound to an origin passes that origin on to the tokens that it creates. */
    json_object_set(row, "origin",
                    json_object_get(call->actor.row, "origin")
                        ?: json_object_get(call->body, "origin"));
    db_rows(call->db, "UPDATE tokens SET origin = $2, maker = nullif($3, '') WHERE id = $1",
            FIELD(row, "id"), FIELD(row, "origin"), TEXT(makers));
    json_object_set(row, "member_name", json_object_get(member, "name"));
    return present_token(row);
}

static json_t *delete_token(Call *call, GError **error)
{
    const json_t *member =
        db_row(call->db, "SELECT * FROM members WHERE id = $1", FIELD(call->found, "member"));
    if (!check_covers(call, member, json_object_get(call->found, "grants"), error))
        return NULL;
    db_rows(call->db, "DELETE FROM tokens WHERE id = $1", FIELD(call->found, "id"));
    return json_object();
}

const NamedHandler api_members[] = {{"me", me},
                                    {"get_restrict", get_restrict},
                                    {"set_restrict", set_restrict},
                                    {"list_members", list_members},
                                    {"create_member", create_member},
                                    {"update_member", update_member},
                                    {"delete_member", delete_member},
                                    {"list_tokens", list_tokens},
                                    {"create_token", create_token},
                                    {"delete_token", delete_token},
                                    {NULL}};
