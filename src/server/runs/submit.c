#include "server/runs/submit.h"

#include "policy/agents/preset.h"
#include "policy/config/profile.h"
#include "policy/config/team_settings.h"
#include "policy/forge/remote.h"
#include "server/github/admission.h"
#include "server/http/call.h"
#include "server/runs/events.h"
#include "server/runs/messages.h"
#include "server/runs/placement.h"
#include "server/runs/queue.h"

static bool is_kind(const Submission *submission, const char *kind)
{
    return g_str_equal(submission->kind, kind);
}

Config *submit_config(const Server *server, const json_t *project, const json_t *request,
                      GError **error)
{
    g_autoptr(Config) config = config_new();
    config_add_all(config, server->config);
    return team_settings_apply(config, config,
                               json_object_get(json_object_get(project, "options"), "settings"),
                               request, error)
               ? g_steal_pointer(&config)
               : NULL;
}

static bool check_shape(const Submission *submission, const Config *config, GError **error)
{
    const json_t *request = submission->request, *wanted = json_object_get(request, "publish");
    bool pushes = json_is_true(json_object_get(request, "push")) || profile_has(config, "push");
    if (is_kind(submission, "run") &&
        !json_object_get(request, "command") == !json_object_get(request, "prompt"))
        return fail(error, "give either a command or a prompt");
    if (!submission->repository && (wanted || pushes || json_object_get(request, "ref")))
        return fail(error, "ref, push and publish need a repository");
    if (submission->repository && profile_repository_is(config, "none"))
        return fail(error, "a run of the profile %s has no repository", profile_name(config));
    const Setting *forge = config_get(config, KEY_FORGE);
    if (pushes && forge->source != FROM_DEFAULT && forge->number < CONFIG_FORGE_READ)
        return fail(error, "to push takes more than the setting forge: %s", forge->text);
    if (pushes && is_kind(submission, "thread"))
        return fail(error, "a thread on a server does not push; publish its change instead");
    for (const char *const *key = (const char *const[]){"branch", "base", NULL}; *key; key++)
        if (json_get_string(wanted, *key) &&
            !remote_check_branch(span_of(json_get_string(wanted, *key)), error))
            return false;
    if (!wanted && !pushes && !is_kind(submission, "review"))
        return true;
    if (!json_get_string(submission->repository, "installation"))
        return refuse(error, 409,
                      "that writes to GitHub, and the server has no App for this repository");
    return permissions_may(&submission->actor->authority, "run:publish") ||
           refuse(error, 403, "that writes to GitHub, which takes run:publish");
}

static bool choose_agent(const Submission *submission, const Config *config, GError **error)
{
    json_t *request = submission->request;
    g_auto(GStrv) command = json_to_strv(json_object_get(request, "command"));
    g_autofree char *name = g_strdup(json_get_string(request, "agent"));
    bool has_past = json_object_get(request, MESSAGES_PAST);
    if (!name && command[0])
        name = preset_detect(config, command);
    else if (!name && (has_past || !is_kind(submission, "thread")))
        name = g_strdup(json_get_string(json_object_get(submission->project, "options"), "agent")
                            ?: config_text(config, KEY_AGENT) ?: DEFAULT_AGENT);
    if (!name)
        return true;
    g_autoptr(Preset) preset = preset_named(config, name, error);
    if (!preset)
        return false;
    json_object_set_new(request, "agent", json_string(preset->name));
    if (has_past && !json_object_get(preset->spec, "task"))
        return fail(error, "the preset of %s has no \"task\", so it takes no messages", name);
    return !json_object_get(request, "prompt") ||
           json_object_set(request, "command",
                           json_object_get(json_object_get(preset->spec, "task"), "command")) ==
               0 ||
           fail(error, "the preset of %s has no \"task\", so it takes no prompt; give a command",
                name);
}

/* A subscription is one member's, or else the project's. */
static bool choose_connection(Db *db, const Submission *submission, GError **error)
{
    json_t *request = submission->request;
    const json_t *options = json_object_get(submission->project, "options");
    const char *own = json_get_string(request, "connection"),
               *name = own ?: json_get_string(options, "connection");
    const json_t *meta =
        name ? json_object_get(db_row(db,
                                      "SELECT meta_json FROM secrets WHERE workspace = $1 AND "
                                      "scope = 'login' AND name = $2",
                                      TEXT(submission->actor->workspace), TEXT(name)),
                               "meta")
             : NULL;
    if (!name || (!own && !json_object_get(request, "agent")))
        return true;
    if (!meta || (own && !json_member_is(meta, "member", submission->actor->name)))
        return refuse(error, 404, "there is no such connection");
    if (json_object_get(request, "agent") &&
        !json_member_is(meta, "agent", json_get_string(request, "agent")))
        return !own || fail(error, "that connection is for %s", json_get_string(meta, "agent"));
    json_object_set(request, "agent", json_object_get(meta, "agent"));
    if (!own) {
        json_object_del(request, "accept_exposure");
        json_object_update_new(request, call_pick(options, "connection accept_exposure"));
    }
    if (json_member_is(meta, "mode", "brokered"))
        return true;
    if (json_member_is(request, "tier", "public") || is_kind(submission, "review"))
        return refuse(error, 403,
                      "the subscription is exposed, which a review or a public run never is given");
    return json_is_true(json_object_get(request, "accept_exposure")) ||
           fail(error,
                "that login goes inside the sandbox, where the repository's scripts can read it; "
                "to accept that: accept_exposure");
}

static bool check_grants(const Submission *submission, const Config *config, GError **error)
{
    const Permissions *who = &submission->actor->authority;
    const json_t *request = submission->request;
    bool ships = is_kind(submission, "ship") || json_is_true(json_object_get(request, "push"));
    const char *used[] = {json_get_string(request, "agent"),
                          is_kind(submission, "review") ? "review" : profile_name(config),
                          ships ? "ship" : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(used); i++) {
        g_autofree char *lower = used[i] ? g_ascii_strdown(used[i], -1) : NULL;
        if (!permissions_has_agent(who, lower))
            return refuse(error, 403, "%s is restricted, and takes " GRANT_AGENT "%s", lower,
                          lower);
    }
    return true;
}

bool submit_check(const Server *server, Db *db, const Submission *submission, GError **error)
{
    const Permissions *who = &submission->actor->authority;
    if (!permissions_has_repo(who, json_get_string(submission->repository, "name")))
        return refuse(error, 403, "the repository is restricted");
    if (!permissions_has_channel(who, json_get_string(submission->request, "channel")))
        return refuse(error, 404, "there is no such channel");
    g_autoptr(Config) config =
        submit_config(server, submission->project, submission->request, error);
    if (config && span_is_caseless(span_of(config_text(config, KEY_TIER) ?: ""), "public"))
        json_object_set_new(submission->request, "tier", json_string("public"));
    return config && check_shape(submission, config, error) &&
           (is_kind(submission, "publish") ||
            (choose_agent(submission, config, error) && choose_connection(db, submission, error) &&
             check_grants(submission, config, error)));
}

void submit_lock(Db *db, const char *workspace)
{
    db_lock(db, workspace);
}

/* What was read before the lock may have changed. */
static bool check_room(Db *db, const Submission *submission, GError **error)
{
    const Actor *actor = submission->actor;
    const json_t *now = db_row(
        db,
        "SELECT (SELECT count(*) FROM runs WHERE workspace = $1 AND ended IS NULL) AS active, "
        "(SELECT status FROM (SELECT " REPOSITORY_COLUMNS
        " FROM repositories WHERE id = $3) r) AS status, "
        "(SELECT id FROM members WHERE id = $4) AS member FROM projects WHERE id = $2",
        TEXT(actor->workspace), FIELD(submission->project, "id"),
        FIELD(submission->repository, "id"), TEXT(actor->member));
    if (!now || (actor->member && !json_get_string(now, "member")))
        return refuse(error, 404, "the project or the member has just been removed");
    if (submission->repository && !json_member_is(now, "status", "active"))
        return refuse(error, 409, "the repository's installation is %s",
                      json_get_string(now, "status") ?: "removed");
    return json_get_integer(now, "active") < SUBMIT_ACTIVE_MAX ||
           refuse(error, 429, "the workspace has %d runs that have not ended", SUBMIT_ACTIVE_MAX);
}

json_t *submit_store(Server *server, Db *db, const Submission *submission, const char *status,
                     const char *reason, GError **error)
{
    const Actor *actor = submission->actor;
    submit_lock(db, actor->workspace);
    if (!check_room(db, submission, error))
        return NULL;
    json_t *run = db_row(
        db,
        "INSERT INTO runs (id, workspace, project, repository, channel, installation, lane, "
        "kind, status, creator, "
        "creator_name, token_json, request_json, number, target, dedupe, due, created) VALUES "
        "($1, $2, $3, $4, $5, $6, "
        "$7, $8, '', $9, $10, $11, $12, nullif($13, 0), $14, $15, now_ms(), now_ms()) ON CONFLICT "
        "(dedupe) DO NOTHING RETURNING *",
        TEXT(server_new_id(server, db)), TEXT(actor->workspace), FIELD(submission->project, "name"),
        FIELD(submission->repository, "name"), FIELD(submission->request, "channel"),
        FIELD(submission->repository, "installation"),
        TEXT(json_get_string(submission->repository, "installation") ?: actor->workspace),
        TEXT(submission->kind), TEXT(actor->member), TEXT(actor->name),
        JSON(actor->authority.token), JSON(submission->request), NUMBER(submission->number),
        TEXT(submission->target), TEXT(submission->dedupe));
    if (!run)
        return refuse(
            error, 409, "run %s has that in hand already",
            json_get_string(
                db_row(db, "SELECT id FROM runs WHERE dedupe = $1", TEXT(submission->dedupe)), "id")
                ?: "unknown");
    if (is_kind(submission, "run") && json_get_string(submission->request, "prompt"))
        events_add_message(db, run, "user", json_get_string(submission->request, "prompt"));
    if (g_str_equal(status, "rejected"))
        queue_end(db, run, status, reason);
    else
        queue_set_status(db, run, status, NULL);
    if (g_str_equal(status, "queued"))
        placement_update(server, db, run);
    db_ring(db, g_str_equal(status, "admitting") ? ADMISSION_TOPIC : NULL);
    return run;
}
