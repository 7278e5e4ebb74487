#include "server/github/admission.h"

#include "server/http/call.h"
#include "server/runs/placement.h"
#include "server/runs/queue.h"
#include "server/secrets/keyring.h"
#include "state/state.h"

/* The end of a stored reason, by which admission_was_just_refused() finds earlier rejections. It
 * is part of the database's contents, so it must not be reworded. */
#define NO_WRITER " has no write access to the repository"

enum {
    REFUSAL_SECONDS = 5 * 60
};

extern const char data_ship_prompt[];

static bool must_ask(GError **error)
{
    return refuse(error, ADMISSION_MUST_ASK,
                  "the server must ask GitHub before it can decide whether this may run");
}

static bool can_write(const json_t *facts, const json_t *user)
{
    return json_has_string(json_object_get(facts, "writers"), json_get_text(user, "login"));
}

static bool refuse_reader(const json_t *sender, GError **error)
{
    return refuse(error, 403, "%s" NO_WRITER, json_get_string(sender, "login"));
}

bool admission_was_just_refused(Db *db, const Submission *submission)
{
    g_autofree char *since =
        state_id_at(g_get_real_time() - REFUSAL_SECONDS * (gint64)G_USEC_PER_SEC);
    return !submission->actor->member &&
           db_row(db,
                  "SELECT id FROM runs WHERE status = 'rejected' AND id > $1 AND workspace = $2 "
                  "AND repository = $3 AND creator_name = $4 AND reason LIKE '%" NO_WRITER
                  "' LIMIT 1",
                  TEXT(since), TEXT(submission->actor->team), FIELD(submission->repository, "name"),
                  TEXT(submission->actor->name));
}

/* The prompt uses the issue's text as the sender saw it, and not as it may have been edited
 * since. */
static void write_ship_request(const Submission *submission, const json_t *topic)
{
    g_autofree char *delimiter = keyring_new_token("ISSUE-"),
                    *number = g_strdup_printf("%lld", submission->number);
    g_autoptr(GString) prompt = g_string_new(data_ship_prompt);
    g_string_replace(prompt, "{{number}}", number, 0);
    g_string_replace(prompt, "{{delimiter}}", delimiter, 0);
    const char *title = json_get_text(topic, "title"), *words = json_get_text(topic, "words");
    g_string_append_printf(prompt, "\n%s\n%s\n\n%s\n%s\n", delimiter, title,
                           json_get_text(topic, "body"), delimiter);
    if (*words)
        g_string_append_printf(prompt, "\nThe member of the team who asked for this adds:\n%s\n",
                               words);
    json_object_update_new(submission->request,
                           json_pack("{s:s, s:{s:b, s:s, s:s+}}", "prompt", prompt->str, "publish",
                                     "pull_request", true, "title", title, "lead", "Closes #",
                                     number));
}

static bool judge_issue(Db *db, const Submission *submission, const json_t *topic,
                        const json_t *facts, GError **error)
{
    const json_t *sender = json_object_get(topic, "sender"),
                 *author = json_object_get(topic, "author");
    g_auto(Actor) writer = {0};
    actor_of_github(&writer, db, submission->actor->team, author);
    bool is_member = submission->actor->member != NULL;
    if (!facts && !(is_member && writer.member))
        return must_ask(error);
    if (json_is_true(json_object_get(topic, "is_pull")))
        return refuse(error, 409,
                      "this number is a pull request, and only an issue can be shipped");
    if (!is_member && !can_write(facts, sender))
        return refuse_reader(sender, error);
    bool is_outside = !writer.member && !can_write(facts, author);
    if (is_outside && !is_member)
        return refuse(error, 403,
                      "the issue's author is outside the team, so only a member of the Postern "
                      "workspace can ship it");
    json_object_set_new(submission->request, "tier",
                        json_string(is_outside ? "public" : "private"));
    write_ship_request(submission, topic);
    return true;
}

/* Whether `branch` was made by a run in the public tier, such as one for an outsider's issue.
 * Further work on that branch stays in the public tier. If the run has been deleted, it is
 * assumed to have been public. */
static bool is_public_work(Db *db, const Submission *submission, const char *branch)
{
    if (!g_str_has_prefix(branch, "postern/") || !state_is_id(branch + strlen("postern/")))
        return false;
    const json_t *run = db_row(db, "SELECT request_json FROM runs WHERE workspace = $1 AND id = $2",
                               TEXT(submission->actor->team), TEXT(branch + strlen("postern/")));
    return !run || json_member_is(json_object_get(run, "request"), "tier", "public");
}

static bool judge_pull(Db *db, const Submission *submission, const json_t *topic,
                       const json_t *facts, GError **error)
{
    const json_t *sender = json_object_get(topic, "sender");
    bool is_review = submission->kind == KIND_REVIEW;
    if (sender && !facts)
        return must_ask(error);
    if (sender && !can_write(facts, sender))
        return refuse_reader(sender, error);
    if (!json_is_false(json_object_get(topic, "is_fork")) &&
        !(is_review && json_is_true(json_object_get(json_object_get(submission->project, "options"),
                                                    "review_forks"))))
        return refuse(error, 403,
                      "the pull request's branch is in a fork, which Postern does not work on; to "
                      "allow reviews of forks, set the project's review_forks");
    if (is_review)
        return true;
    const char *branch = json_get_text(topic, "branch");
    if (!*(json_get_text(topic, "words")))
        return fail(error, "say what to do, as in: /postern fix the failing test");
    if (is_public_work(db, submission, branch))
        json_object_set_new(submission->request, "tier", json_string("public"));
    json_object_update_new(submission->request,
                           json_pack("{s:O, s:s+, s:{s:b, s:s, s:s*}}", "prompt",
                                     json_object_get(topic, "words"), "ref", "refs/heads/", branch,
                                     "publish", "pull_request", false, "branch", branch, "base",
                                     json_get_string(topic, "base")));
    return true;
}

bool admission_judge(const Server *server, Db *db, const Submission *submission,
                     const json_t *facts, GError **error)
{
    json_t *topic = db_keep(db, json_copy(json_object_get(submission->request, "topic")));
    json_object_update_missing(topic, (json_t *)facts);
    if (!json_member_is(facts ?: topic, "state", "open"))
        return refuse(error, 409, "the issue or pull request is closed; reopen it first");
    if (!(submission->kind == KIND_SHIP ? judge_issue(db, submission, topic, facts, error)
                                        : judge_pull(db, submission, topic, facts, error)))
        return false;
    json_object_del(submission->request, "topic");
    return submit_check(server, db, submission, error);
}

json_t *admission_ask(const Server *server, const Submission *submission, GError **error)
{
    if (!json_get_string(submission->repository, "installation"))
        return refuse(error, 409,
                      "the server has no GitHub App for this repository; install the App there, "
                      "and add the repository again");
    const json_t *sender = json_object_get(json_object_get(submission->request, "topic"), "sender");
    json_t *facts = forge_ask(&server->forge, "topic",
                              json_pack("{s:O, s:I, s:b, s:[s*]}", "repository",
                                        json_object_get(submission->repository, "name"), "number",
                                        submission->number, "pull", submission->kind != KIND_SHIP,
                                        "logins", json_get_string(sender, "login")),
                              error);
    return facts
               ?: refuse_as(error,
                            g_error_matches(*error, POSTERN_ERROR, ERROR_NOT_FOUND) ? 404 : 502);
}

char *admission_ship_key(const json_t *repository, json_int_t number)
{
    return g_strdup_printf("ship %s %lld", json_get_string(repository, "id"), number);
}

static bool take_ship_key(Db *db, const json_t *run, const Submission *submission, GError **error)
{
    g_autofree char *key = admission_ship_key(submission->repository, submission->number);
    return db_row(db,
                  "UPDATE runs SET dedupe = $2 WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM runs "
                  "WHERE dedupe = $2) RETURNING id",
                  FIELD(run, "id"), TEXT(key)) ||
           refuse(error, 409, "another run is shipping the issue already");
}

void admission_supersede(Db *db, const json_t *repository, json_int_t number, const char *kept)
{
    submit_lock(db, json_get_string(repository, "workspace"));
    queue_stop_all(
        db,
        db_rows(db,
                "SELECT id FROM runs WHERE workspace = $1 AND repository = $2 AND number = $3 "
                "AND ended IS NULL AND kind = 'review' AND status <> 'admitting' AND id <> $4",
                FIELD(repository, "workspace"), FIELD(repository, "name"), NUMBER(number),
                TEXT(kept ?: "")),
        kept ? QUEUE_SUPERSEDED : QUEUE_CANCELLED,
        kept ? "a newer review of the pull request replaces this one"
             : "the pull request was closed");
}

#define NEXT_DUE \
    "SELECT id FROM runs WHERE status = 'admitting' AND due <= now_ms() ORDER BY id LIMIT 1"

/* The run is claimed by putting off its due time, so it comes due again if this server dies. */
bool admission_take_next(Server *server, Db *db)
{
    json_t *run = db_row(db, NEXT_DUE)
                      ? db_row(db,
                               "UPDATE runs SET due = now_ms() + $1 WHERE id = (" NEXT_DUE
                               " FOR UPDATE SKIP LOCKED) RETURNING *",
                               NUMBER(server->limits.lease_ms))
                      : NULL;
    if (!db_commit(db) || !run)
        return false;
    g_auto(Actor) actor = {0};
    actor_of_run(&actor, db, run);
    Submission submission = {run_kind_of(run),
                             &actor,
                             db_row(db, "SELECT * FROM projects WHERE workspace = $1 AND name = $2",
                                    FIELD(run, "workspace"), FIELD(run, "project")),
                             db_row(db,
                                    "SELECT * FROM repositories WHERE workspace = $1 AND name = $2",
                                    FIELD(run, "workspace"), FIELD(run, "repository")),
                             json_object_get(run, "request"),
                             json_get_integer(run, "number")};
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) facts = admission_ask(server, &submission, &error);
    if (server_is_stopping(server))
        return false;
    bool is_admitted = facts && admission_judge(server, db, &submission, facts, &error);
    submit_lock(db, json_get_string(run, "workspace"));
    run = queue_lock(db, json_get_string(run, "id"));
    if (queue_status_of(run) != QUEUE_ADMITTING)
        return db_commit(db);
    if (is_admitted &&
        (run_kind_of(run) != KIND_SHIP || take_ship_key(db, run, &submission, &error))) {
        db_rows(db, "UPDATE runs SET request_json = $2, attempts = 0, due = now_ms() WHERE id = $1",
                FIELD(run, "id"), JSON(submission.request));
        json_object_set_new(run, "attempts", json_integer(0));
        json_object_set(run, "request", submission.request);
        queue_set_status(db, run, QUEUE_QUEUED, NULL);
        placement_update(server, db, run);
        if (run_kind_of(run) == KIND_REVIEW)
            admission_supersede(db, submission.repository, submission.number,
                                json_get_string(run, "id"));
    } else if (g_error_matches(error, REFUSAL, 502)) {
        queue_defer(server, db, run, error->message);
    } else {
        queue_end(db, run, QUEUE_REJECTED, error->message);
    }
    if (queue_status_of(run) != QUEUE_ADMITTING)
        actor_audit(server, db, &actor, run_kind_name(submission.kind),
                    queue_status_of(run) == QUEUE_QUEUED ? 201 : 403,
                    call_pick(run, "id repository number"));
    return db_commit(db);
}
