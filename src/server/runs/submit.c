#include "server/runs/submit.h"

#include "model/run_spec.h"
#include "policy/agents/preset.h"
#include "policy/config/profile.h"
#include "server/http/call.h"
#include "server/runs/events.h"
#include "server/runs/expected_config.h"
#include "server/runs/messages.h"
#include "server/runs/placement.h"
#include "server/runs/queue.h"

static bool check_shape(const Submission *submission, const Config *config, GError **error)
{
    g_auto(RunSpec) spec = {0};
    if (!run_spec_read(&spec, submission->request, FORM_API, error))
        return false;
    bool pushes = spec.push || profile_has(config, "push");
    if (submission->kind == KIND_RUN && !spec.command[0] == !spec.prompt)
        return fail(error, "give either a command or a prompt");
    if (!submission->repository && (spec.publish || pushes || spec.ref))
        return fail(
            error,
            "the options ref, push and publish need a repository; name one, or leave them out");
    if (submission->repository && profile_repository_is(config, "none"))
        return fail(error,
                    "a run with the profile %s has no repository; leave out the repository, or "
                    "choose another profile",
                    profile_name(config));
    const Setting *forge = config_get(config, KEY_FORGE);
    if (pushes && forge->source != FROM_DEFAULT && forge->number < CONFIG_FORGE_READ)
        return fail(error,
                    "the run cannot push, because the setting forge is %s; raise that setting, or "
                    "do not push",
                    forge->text);
    if (pushes && submission->kind == KIND_THREAD)
        return fail(error, "a thread on a server cannot push; publish its change instead");
    if (!spec.publish && !pushes && submission->kind != KIND_REVIEW)
        return true;
    if (!json_get_string(submission->repository, "installation"))
        return refuse(error, 409,
                      "this run would write to GitHub, but the server has no GitHub App for this "
                      "repository; install the App there, and add the repository again");
    return permissions_may(&submission->actor->permissions, "run:publish") ||
           refuse(error, 403,
                  "this run would write to GitHub, which needs the permission run:publish; ask an "
                  "admin for it");
}

static bool choose_agent(const Submission *submission, const Config *config, GError **error)
{
    json_t *request = submission->request;
    g_auto(GStrv) command = json_to_strv(json_object_get(request, "command"));
    g_autofree char *name = g_strdup(json_get_string(request, "agent"));
    bool has_past = json_object_get(request, MESSAGES_PAST);
    if (!name && command[0])
        name = preset_detect(config, command);
    else if (!name && (has_past || submission->kind != KIND_THREAD))
        name = g_strdup(json_get_string(json_object_get(submission->project, "options"), "agent")
                            ?: config_text(config, KEY_AGENT) ?: DEFAULT_AGENT);
    if (!name)
        return true;
    g_autoptr(Preset) preset = preset_named(config, name, error);
    if (!preset)
        return false;
    json_object_set_new(request, "agent", json_string(preset->name));
    if (has_past && !json_object_get(preset->spec, "task"))
        return fail(error,
                    "the agent %s cannot take messages, because its preset has no \"task\"; choose "
                    "another agent",
                    name);
    return !json_object_get(request, "prompt") ||
           json_object_set(request, "command",
                           json_object_get(json_object_get(preset->spec, "task"), "command")) ==
               0 ||
           fail(error,
                "the agent %s cannot take a prompt, because its preset has no \"task\"; give a "
                "command instead",
                name);
}

/* A connection, which is a stored subscription login, must be the member's own or the project's. */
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
                                      TEXT(submission->actor->team), TEXT(name)),
                               "meta")
             : NULL;
    if (!name || (!own && !json_object_get(request, "agent")))
        return true;
    if (!meta || (own && !json_member_is(meta, "member", submission->actor->name)))
        return refuse(error, 404, "there is no such connection");
    if (json_object_get(request, "agent") &&
        !json_member_is(meta, "agent", json_get_string(request, "agent")))
        return !own ||
               fail(error,
                    "the connection is a login for %s; use that agent, or another connection",
                    json_get_string(meta, "agent"));
    json_object_set(request, "agent", json_object_get(meta, "agent"));
    if (!own) {
        json_object_del(request, "accept_exposure");
        json_object_update_new(request, call_pick(options, "connection accept_exposure"));
    }
    if (json_member_is(meta, "mode", "brokered"))
        return true;
    if (json_member_is(request, "tier", "public") || submission->kind == KIND_REVIEW)
        return refuse(error, 403,
                      "the subscription's login would be exposed inside the sandbox, which is "
                      "never allowed for a review or a public run; use an API key instead");
    return json_is_true(json_object_get(request, "accept_exposure")) ||
           fail(error,
                "the subscription's login would go inside the sandbox, where the repository's "
                "scripts can read it; to accept that, set accept_exposure (--accept-exposure)");
}

static bool check_grants(const Submission *submission, const Config *config, GError **error)
{
    const Permissions *who = &submission->actor->permissions;
    const json_t *request = submission->request;
    bool ships = submission->kind == KIND_SHIP || json_is_true(json_object_get(request, "push"));
    const char *used[] = {json_get_string(request, "agent"),
                          submission->kind == KIND_REVIEW ? "review" : profile_name(config),
                          ships ? "ship" : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(used); i++) {
        g_autofree char *lower = used[i] ? g_ascii_strdown(used[i], -1) : NULL;
        if (!permissions_has_agent(who, lower))
            return refuse(error, 403,
                          "the agent or profile %s is restricted; ask an admin for the "
                          "permission " GRANT_AGENT "%s",
                          lower, lower);
    }
    return true;
}

bool submit_check(const Server *server, Db *db, const Submission *submission, GError **error)
{
    const Permissions *who = &submission->actor->permissions;
    if (!permissions_has_repo(who, json_get_string(submission->repository, "name")))
        return refuse(error, 403,
                      "the repository is restricted; ask an admin to grant you access to it");
    if (!permissions_has_channel(who, json_get_string(submission->request, "channel")))
        return refuse(error, 404, "there is no such channel");
    g_autoptr(Config) config =
        expected_config_new(server, submission->project, submission->request, error);
    if (config && span_is_caseless(span_of(config_text(config, KEY_TIER) ?: ""), "public"))
        json_object_set_new(submission->request, "tier", json_string("public"));
    return config && check_shape(submission, config, error) &&
           (submission->kind == KIND_PUBLISH ||
            (choose_agent(submission, config, error) && choose_connection(db, submission, error) &&
             check_grants(submission, config, error)));
}

void submit_lock(Db *db, const char *team)
{
    db_lock(db, team);
}

/* Checks again under the lock, since what was read before it may have changed. */
static bool check_room(Db *db, const Submission *submission, GError **error)
{
    const Actor *actor = submission->actor;
    const json_t *now = db_row(
        db,
        "SELECT (SELECT count(*) FROM runs WHERE workspace = $1 AND ended IS NULL) AS active, "
        "(SELECT status FROM (SELECT " REPOSITORY_COLUMNS
        " FROM repositories WHERE id = $3) r) AS status, "
        "(SELECT id FROM members WHERE id = $4) AS member FROM projects WHERE id = $2",
        TEXT(actor->team), FIELD(submission->project, "id"), FIELD(submission->repository, "id"),
        TEXT(actor->member));
    if (!now || (actor->member && !json_get_string(now, "member")))
        return refuse(
            error, 404,
            "the run was not started, because its project or its creator has just been removed");
    if (submission->repository && !json_member_is(now, "status", "active"))
        return refuse(error, 409,
                      "the GitHub App's installation for the repository is %s; restore it on "
                      "GitHub, and try again",
                      json_get_string(now, "status") ?: "removed");
    return json_get_integer(now, "active") < SUBMIT_ACTIVE_MAX ||
           refuse(error, 429,
                  "the workspace has %d runs that have not ended, which is the limit; wait for "
                  "some to end, or cancel them",
                  SUBMIT_ACTIVE_MAX);
}

json_t *submit_store(Server *server, Db *db, const Submission *submission, QueueStatus status,
                     const char *reason, GError **error)
{
    const Actor *actor = submission->actor;
    submit_lock(db, actor->team);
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
        TEXT(server_new_id(server, db)), TEXT(actor->team), FIELD(submission->project, "name"),
        FIELD(submission->repository, "name"), FIELD(submission->request, "channel"),
        FIELD(submission->repository, "installation"),
        TEXT(json_get_string(submission->repository, "installation") ?: actor->team),
        TEXT(run_kind_name(submission->kind)), TEXT(actor->member), TEXT(actor->name),
        JSON(actor->permissions.token), JSON(submission->request), NUMBER(submission->number),
        TEXT(submission->target), TEXT(submission->dedupe));
    if (!run)
        return refuse(
            error, 409, "run %s is doing the same work already, or has done it",
            json_get_string(
                db_row(db, "SELECT id FROM runs WHERE dedupe = $1", TEXT(submission->dedupe)), "id")
                ?: "unknown");
    if (submission->kind == KIND_RUN && json_get_string(submission->request, "prompt"))
        events_add_message(db, run, "user", json_get_string(submission->request, "prompt"));
    if (status == QUEUE_REJECTED)
        queue_end(db, run, status, reason);
    else
        queue_set_status(db, run, status, NULL);
    if (status == QUEUE_QUEUED)
        placement_update(server, db, run);
    db_notify(db, status == QUEUE_ADMITTING ? TOPIC_ADMISSION : NULL);
    return run;
}
