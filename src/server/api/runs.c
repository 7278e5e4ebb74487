/* The API's handlers that start, read, stop, publish and delete runs of every kind. */
#include "server/github/admission.h"
#include "server/http/router.h"
#include "server/runs/messages.h"
#include "server/runs/queue.h"
#include "summary/summary.h"

static json_t *present(const json_t *run)
{
    json_t *shown =
        call_pick(run, "id kind status project repository channel number target attempts exit_code "
                       "verdict url reason created started ended");
    json_object_set(shown, "creator", json_object_get(run, "creator_name"));
    json_object_update_new(shown, call_pick(json_object_get(run, "request"), "command agent tier"));
    return shown;
}

static json_t *list_of_kind(Call *call, const char *kind, GError **error)
{
    g_autofree char *repository =
        call_query(call, "repository") ? g_ascii_strdown(call_query(call, "repository"), -1) : NULL;
    return call_page(call, present, error,
                     "SELECT * FROM runs WHERE " ACTOR_SEES_RUN
                     " AND kind = coalesce($5, kind) AND status = coalesce($6, status) "
                     "AND (CAST($7 AS TEXT) IS NULL OR repository = $7)",
                     ACTOR_SEES_VALUES(&call->actor), TEXT(kind), TEXT(call_query(call, "status")),
                     TEXT(repository));
}

static json_t *list_runs(Call *call, GError **error)
{
    return list_of_kind(call, call_query(call, "kind"), error);
}

static json_t *list_threads(Call *call, GError **error)
{
    return list_of_kind(call, run_kind_name(KIND_THREAD), error);
}

static json_t *create(Call *call, RunKind kind, GError **error)
{
    const char *name = json_get_string(call->body, "repository"),
               *project = json_get_string(call->body, "project");
    Submission submission = {kind, &call->actor, .request = call->body};
    if (name && !(submission.repository = call_find_repository(call, name, error)))
        return NULL;
    if (name && project && !json_member_is(submission.repository, "project", project))
        return refuse(error, 400, "the repository is in the project %s; name that project, or none",
                      json_get_string(submission.repository, "project"));
    project = json_get_string(submission.repository, "project") ?: project;
    submission.project = call_find_project(call, project ?: "default", error);
    const json_t *run =
        submission.project && submit_check(call->server, call->db, &submission, error)
            ? submit_store(call->server, call->db, &submission, QUEUE_QUEUED, NULL, error)
            : NULL;
    return run ? present(run) : NULL;
}

static json_t *create_run(Call *call, GError **error)
{
    return create(call, KIND_RUN, error);
}

static json_t *create_thread(Call *call, GError **error)
{
    g_autoptr(json_t) messages = json_incref(json_object_get(call->body, "messages"));
    json_int_t past = (json_int_t)json_array_size(messages);
    json_object_del(call->body, "messages");
    if (past)
        json_object_set_new(call->body, MESSAGES_PAST, json_integer(past));
    json_t *thread = create(call, KIND_THREAD, error);
    if (thread && past)
        messages_import(call->db, json_get_string(thread, "id"), messages);
    return thread;
}

static json_t *create_for_topic(Call *call, RunKind kind, const char *dedupe, GError **error)
{
    if (!call_number(call))
        return refuse(error, 400, "give the issue or the pull request as a positive number");
    Submission submission = {
        kind,
        &call->actor,
        call_find_project(call, json_get_string(call->found, "project"), error),
        call->found,
        db_keep(call->db,
                json_pack("{s:{s:s*}}", "topic", "words", json_get_string(call->body, "prompt"))),
        call_number(call),
        .dedupe = dedupe};
    const json_t *facts = submission.project
                              ? db_keep(call->db, admission_ask(call->server, &submission, error))
                              : NULL;
    const json_t *run =
        facts && admission_judge(call->server, call->db, &submission, facts, error)
            ? submit_store(call->server, call->db, &submission, QUEUE_QUEUED, NULL, error)
            : NULL;
    if (run && !dedupe)
        admission_supersede(call->db, call->found, submission.number, json_get_string(run, "id"));
    return run ? present(run) : NULL;
}

static json_t *ship(Call *call, GError **error)
{
    g_autofree char *key = admission_ship_key(call->found, call_number(call));
    return create_for_topic(call, KIND_SHIP, key, error);
}

static json_t *review(Call *call, GError **error)
{
    return create_for_topic(call, KIND_REVIEW, NULL, error);
}

static json_t *records_of(const Call *call)
{
    return db_row(call->db, "SELECT * FROM records WHERE run = $1", FIELD(call->run, "id"));
}

/* NULL if no worker has sent one. */
static Record *record_of(const json_t *records)
{
    return record_from_json(json_object_get(records, "record"), NULL);
}

/* The stored record is as a worker last sent it, and the queue knows what has happened since. */
static RunStatus status_now(const json_t *run, RunStatus stored)
{
    bool is_running = queue_status_of(run) == QUEUE_RUNNING;
    if (run_kind_of(run) == KIND_THREAD)
        return json_object_get(run, "ended") ? STATUS_FINISHED
               : is_running                  ? STATUS_RUNNING
                                             : STATUS_IDLE;
    return stored == STATUS_RUNNING && !is_running ? STATUS_INTERRUPTED : stored;
}

static json_t *get_run(Call *call, GError **error G_GNUC_UNUSED)
{
    const json_t *records = records_of(call);
    json_t *shown = present(call->run);
    json_object_update_new(shown, call_pick(records, "review"));
    g_autoptr(Record) record = record_of(records);
    if (!record)
        return shown;
    record->status = status_now(call->run, record->status);
    codec_set_json(&record->publication, json_incref(json_object_get(records, "publication")));
    SummaryOptions options = {.server = call->server->site.origin ?: "URL", .is_full = true};
    g_autoptr(Lines) summary = summary_make(record, &options);
    json_object_update_new(shown, json_pack("{s:o, s:o}", "record", record_to_json(record),
                                            "summary", lines_to_json(summary)));
    return shown;
}

static json_t *lock(const Call *call, GError **error)
{
    return queue_lock(call->db, json_get_string(call->run, "id"))
               ?: refuse(error, 404, "there is no such run");
}

/* The runs that published this run are deleted with it, since they hold copies of its change
 * set. */
static json_t *delete_run(Call *call, GError **error)
{
    submit_lock(call->db, call->actor.team);
    if (db_row(call->db,
               "SELECT id FROM runs WHERE workspace = $1 AND ended IS NULL AND (id = $2 OR target "
               "= $2)",
               FIELD(call->run, "workspace"), FIELD(call->run, "id")))
        return refuse(error, 409,
                      "the run cannot be deleted, because it has not ended or is being published; "
                      "cancel it or wait, and try again");
    db_rows(call->db,
            "DELETE FROM runs WHERE workspace = $1 AND id >= $2 AND (id = $2 OR target = $2)",
            FIELD(call->run, "workspace"), FIELD(call->run, "id"));
    return json_object();
}

static json_t *stop_as(Call *call, QueueStatus status, GError **error)
{
    json_t *run = lock(call, error);
    g_autofree char *reason = g_strconcat("by ", call->actor.name, NULL);
    queue_stop(call->db, run, status, status == QUEUE_CANCELLED ? reason : NULL);
    return run ? present(run) : NULL;
}

static json_t *cancel_run(Call *call, GError **error)
{
    return stop_as(call, QUEUE_CANCELLED, error);
}

static json_t *stop_thread(Call *call, GError **error)
{
    return stop_as(call, QUEUE_FINISHED, error);
}

static json_t *change_credential(Call *call, GError **error)
{
    const json_t *run = lock(call, error);
    if (!run || json_object_get(run, "ended"))
        return run ? refuse(error, 409,
                            "the run has ended, so it has no GitHub token to rotate or revoke")
                   : NULL;
    if (json_member_is(call->body, "action", "revoke")) {
        db_rows(call->db, "UPDATE runs SET revoked = 1 WHERE id = $1", FIELD(run, "id"));
        queue_revoke_tokens(call->db, run);
    } else {
        db_rows(call->db, "UPDATE runs SET rotations = rotations + 1 WHERE id = $1",
                FIELD(run, "id"));
    }
    queue_notify_worker(call->db, run);
    return present(run);
}

static json_t *get_changes(Call *call, GError **error)
{
    g_autoptr(Record) record = record_of(records_of(call));
    if (!record || !json_get_integer(call->run, "checkpoint"))
        return refuse(error, 409, "the run has no change set; its status is %s",
                      json_get_string(call->run, "status"));
    return record_changes_to_json(record);
}

static json_t *get_publication(Call *call, GError **error G_GNUC_UNUSED)
{
    return json_incref(json_object_get(records_of(call), "publication"))
               ?: json_pack("{s:[], s:[]}", "pushes", "writes");
}

static bool check_publishable(const Call *call, const json_t *run, GError **error)
{
    g_autoptr(Record) record = record_of(records_of(call));
    if (!json_get_integer(run, "checkpoint") || run_kind_of(run) == KIND_PUBLISH ||
        !(json_object_get(run, "ended") || run_kind_of(run) == KIND_THREAD))
        return refuse(error, 409,
                      "the run has no change set of its own to publish; if it is still going, wait "
                      "for it to end");
    return (record && record->tip && record_can_publish(record)) ||
           refuse(error, 409,
                  json_member_is(run, "verdict", "empty")
                      ? "the run has no change to publish"
                      : "the gate did not pass the change, so it cannot be published; see the "
                        "run's findings");
}

/* Publishing is a new run with a copy of the change set, so later work in a thread does not
 * alter what is published. */
static json_t *publish(Call *call, GError **error)
{
    Db *db = call->db;
    submit_lock(db, call->actor.team);
    const json_t *run = lock(call, error);
    if (!run || !check_publishable(call, run, error))
        return NULL;
    const json_t *earlier = json_object_get(run, "request");
    json_t *request = db_keep(db, call_pick(earlier, "channel"));
    json_object_set_new(request, "settings",
                        call_pick(json_object_get(earlier, "settings"), "ask.timeout"));
    json_object_set(request, "publish", call->body);
    json_object_update_missing(call->body, json_object_get(earlier, "publish"));
    json_object_update_missing_new(
        call->body, json_pack("{s:s*}", "branch", json_get_string(earlier, "push_branch")));
    g_autofree char *key = g_strconcat("publish ", json_get_string(run, "id"), NULL);
    Submission submission = {KIND_PUBLISH, &call->actor, .request = request,
                             .target = json_get_string(run, "id"), .dedupe = key};
    json_t *made = (submission.repository =
                        call_find_repository(call, json_get_text(run, "repository"), error)) &&
                           (submission.project =
                                call_find_project(call, json_get_string(run, "project"), error)) &&
                           submit_check(call->server, db, &submission, error)
                       ? submit_store(call->server, db, &submission, QUEUE_QUEUED, NULL, error)
                       : NULL;
    if (!made)
        return NULL;
    db_rows(
        db,
        "INSERT INTO records (run, record_json) SELECT $1, record_json FROM records WHERE run = $2",
        FIELD(made, "id"), FIELD(run, "id"));
    db_rows(db,
            "INSERT INTO files SELECT $1, name, 1, part, data FROM files WHERE run = $2 AND "
            "version > 0 AND name <> 'history'",
            FIELD(made, "id"), FIELD(run, "id"));
    db_rows(db, "UPDATE runs SET checkpoint = 1, verdict = $2 WHERE id = $1", FIELD(made, "id"),
            FIELD(run, "verdict"));
    return present(made);
}

const NamedHandler api_runs[] = {{"list_runs", list_runs},
                                 {"list_threads", list_threads},
                                 {"create_run", create_run},
                                 {"create_thread", create_thread},
                                 {"ship", ship},
                                 {"review", review},
                                 {"get_run", get_run},
                                 {"delete_run", delete_run},
                                 {"cancel_run", cancel_run},
                                 {"stop_thread", stop_thread},
                                 {"change_credential", change_credential},
                                 {"get_changes", get_changes},
                                 {"get_publication", get_publication},
                                 {"publish", publish},
                                 {NULL}};
