/* The API's handlers that connect a team workspace to its Slack app, and that bind Slack
 * channels to a repository or a project. */
#include "policy/agents/preset.h"
#include "server/auth/accounts.h"
#include "server/http/router.h"
#include "server/runs/submit.h"
#include "server/slack/app.h"
#include "server/slack/inbox.h"
#include "server/slack/markup.h"

enum {
    CHANNELS_MAX = 1000,
    SLACK_NAME_BYTES_MAX = 255,
};

static json_t *find_app(const Call *call)
{
    return db_row(call->db,
                  "SELECT team, team_id, bot_user_id FROM slack_apps WHERE workspace = $1",
                  TEXT(call->actor.team));
}

static json_t *get_slack(Call *call, GError **error G_GNUC_UNUSED)
{
    const json_t *app = find_app(call);
    json_t *shown = call_pick(app, "team team_id bot_user_id");
    json_object_set_new(shown, "connected", json_boolean(app));
    return shown;
}

static json_t *identify_bot(Call *call, const char *token, GError **error)
{
    g_auto(HttpsReply) reply =
        slack_call(call->server, token, "auth.test", db_keep(call->db, json_object()));
    const char *problem = slack_problem(&reply);
    if (problem)
        return slack_may_recover(&reply)
                   ? refuse(error, 502, "Slack could not be asked about the token: %s", problem)
                   : refuse(error, 400, "Slack refused the token: %s", problem);
    if (!json_get_string(reply.body, "bot_id") ||
        json_is_true(json_object_get(reply.body, "is_enterprise_install")) ||
        !slack_is_id(json_get_string(reply.body, "team_id")) ||
        !slack_is_id(json_get_string(reply.body, "user_id")))
        return refuse(error, 400,
                      "the token is not the bot token of an app that is installed in a single "
                      "Slack workspace; copy the app's Bot User OAuth Token");
    return db_keep(call->db, json_incref(reply.body));
}

/* Whoever picks the signing secret can speak as any member who has a Slack id, now or later. */
static bool check_has_all(Call *call, GError **error)
{
    Permissions anyone = {ROLE_OWNER, false, accounts_all_grants(call->db), NULL,
                          call->actor.permissions.restricted};
    return permissions_covers(&call->actor.permissions, &anyone) ||
           refuse(error, 403,
                  "to connect Slack, you need to be an owner with a grant of all actions, "
                  "repositories and channels");
}

static json_t *set_slack(Call *call, GError **error)
{
    const char *team = call->actor.team, *token = json_get_string(call->body, "bot_token");
    const json_t *bot = check_has_all(call, error) ? identify_bot(call, token, error) : NULL;
    if (!bot)
        return NULL;
    const char *slack_team = json_get_string(bot, "team");
    g_autofree char *sealed_token = slack_seal(call->server, team, "bot_token", token),
                    *sealed_secret = slack_seal(call->server, team, "signing_secret",
                                                json_get_string(call->body, "signing_secret"));
    submit_lock(call->db, team);
    /* Bindings to a different Slack workspace are deleted, since the same channel ids mean other
     * channels there. */
    db_rows(call->db, "DELETE FROM slack_apps WHERE workspace = $1 AND team_id <> $2", TEXT(team),
            FIELD(bot, "team_id"));
    db_rows(call->db,
            "INSERT INTO slack_apps VALUES ($1, $2, $3, $4, $5, $6, 0) ON CONFLICT (workspace) DO "
            "UPDATE SET team = $3, bot_user_id = $4, bot_token = $5, signing_secret = $6",
            TEXT(team), FIELD(bot, "team_id"),
            TEXT(slack_team && strlen(slack_team) <= SLACK_NAME_BYTES_MAX ? slack_team : NULL),
            FIELD(bot, "user_id"), TEXT(sealed_token), TEXT(sealed_secret));
    return get_slack(call, error);
}

static json_t *delete_slack(Call *call, GError **error G_GNUC_UNUSED)
{
    submit_lock(call->db, call->actor.team);
    db_rows(call->db, "DELETE FROM slack_apps WHERE workspace = $1", TEXT(call->actor.team));
    return json_object();
}

static json_t *present_channel(const json_t *row)
{
    json_t *shown = call_pick(row, "id channel repository project agent");
    json_object_set_new(shown, "publish", json_boolean(json_get_integer(row, "publish")));
    return shown;
}

/* A member sees a binding exactly when they could see its threads. */
static json_t *list_channels(Call *call, GError **error)
{
    return call_page(call, present_channel, error,
                     "SELECT * FROM slack_channels WHERE " ACTOR_SEES_RUN,
                     ACTOR_SEES_VALUES(&call->actor));
}

static json_t *lock_channel(Call *call)
{
    submit_lock(call->db, call->actor.team);
    return db_row(call->db, "SELECT * FROM slack_channels WHERE workspace = $1 AND id = $2",
                  TEXT(call->actor.team), FIELD(call->params, "place"));
}

static bool check_visible(const Call *call, const json_t *binding, GError **error)
{
    const Permissions *who = &call->actor.permissions;
    return (binding && permissions_has_channel(who, json_get_string(binding, "channel")) &&
            permissions_has_repo(who, json_get_string(binding, "repository"))) ||
           refuse(error, 404, "there is no such channel");
}

static bool check_agent(const Call *call, const char *name, GError **error)
{
    g_autoptr(Preset) preset = preset_named(call->server->config, name, error);
    return preset && (json_object_get(preset->spec, "task") ||
                      fail(error,
                           "the agent %s cannot take messages, because its preset has no \"task\"; "
                           "choose another agent",
                           name));
}

/* Returns the binding that the request asks for, with either a repository's stored name or a
 * project. */
static json_t *read_binding(Call *call, GError **error)
{
    json_t *binding = db_keep(call->db, call_pick(call->body, "channel agent"));
    const char *name = json_get_string(call->body, "repository"),
               *project = json_get_string(call->body, "project"),
               *agent = json_get_string(call->body, "agent");
    if (!check_visible(call, binding, error) || (agent && !check_agent(call, agent, error)))
        return NULL;
    const json_t *row = name ? call_find_repository(call, name, error)
                             : call_find_project(call, project ?: "default", error);
    if (!row)
        return NULL;
    if (name && project && !json_member_is(row, "project", project))
        return refuse(error, 400, "the repository is in the project %s; name that project, or none",
                      json_get_string(row, "project"));
    if (!name && json_is_true(json_object_get(call->body, "publish")))
        return refuse(error, 400,
                      "publish needs a repository; bind the channel to one, or leave publish off");
    json_object_set(binding, name ? "repository" : "project", json_object_get(row, "name"));
    return binding;
}

static bool is_same_work(const json_t *old, const json_t *binding)
{
    g_autoptr(json_t) before = call_pick(old, "channel repository project"),
                      after = call_pick(binding, "channel repository project");
    return json_equal(before, after);
}

static void unbind(const Call *call)
{
    db_rows(call->db, "DELETE FROM slack_channels WHERE workspace = $1 AND id = $2",
            TEXT(call->actor.team), FIELD(call->params, "place"));
}

static json_t *set_channel(Call *call, GError **error)
{
    const char *place = json_get_string(call->params, "place");
    if (!slack_is_id(place) || !strchr("CG", *place))
        return refuse(error, 400,
                      "give the Slack channel's id, such as C0123456789, and not its name");
    const json_t *old = lock_channel(call);
    const json_t *binding =
        !old || check_visible(call, old, error) ? read_binding(call, error) : NULL;
    if (!binding)
        return NULL;
    if (!find_app(call))
        return refuse(error, 409, "the workspace has not connected Slack; see PUT /api/v1/slack");
    const json_t *count =
        db_row(call->db, "SELECT count(*) AS n FROM slack_channels WHERE workspace = $1",
               TEXT(call->actor.team));
    if (!old && json_get_integer(count, "n") >= CHANNELS_MAX)
        return refuse(
            error, 409,
            "the workspace has bound %d Slack channels, which is the limit; unbind one first",
            CHANNELS_MAX);
    /* The channel's Slack threads must not go on showing work that the channel is no longer
     * bound to. */
    if (old && !is_same_work(old, binding))
        unbind(call);
    return present_channel(
        db_row(call->db,
               "INSERT INTO slack_channels VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT "
               "(workspace, id) DO UPDATE SET agent = $6, publish = $7 RETURNING *",
               TEXT(call->actor.team), TEXT(place), FIELD(binding, "channel"),
               FIELD(binding, "repository"), FIELD(binding, "project"), FIELD(binding, "agent"),
               NUMBER(json_is_true(json_object_get(call->body, "publish")))));
}

static json_t *delete_channel(Call *call, GError **error)
{
    json_t *binding = lock_channel(call);
    if (!check_visible(call, binding, error))
        return NULL;
    call->found = binding; /* which says who may see its entry in the audit log */
    unbind(call);
    return json_object();
}

const NamedHandler api_slack[] = {{"slack_event", slack_take_event},
                                  {"slack_action", slack_take_action},
                                  {"get_slack", get_slack},
                                  {"set_slack", set_slack},
                                  {"delete_slack", delete_slack},
                                  {"list_slack_channels", list_channels},
                                  {"set_slack_channel", set_channel},
                                  {"delete_slack_channel", delete_channel},
                                  {NULL}};
