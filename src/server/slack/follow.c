#include "server/slack/follow.h"

#include "base/log.h"
#include "model/record.h"
#include "server/auth/guard.h"
#include "server/http/call.h"
#include "server/runs/expected_config.h"
#include "server/runs/queue.h"
#include "server/runs/submit.h"
#include "server/slack/act.h"
#include "server/slack/change.h"
#include "server/slack/content.h"
#include "server/slack/markup.h"
#include "server/slack/outbox.h"

/* The state of a message that has a Publish button. */
#define OFFER "offer"

#define UNFINISHED "('queued', 'running', 'cancelling')"

/* SQL for the number of events of the thread in row t of slack_threads, plus those of the runs
 * that publish it. Everything that Slack is told of adds to this number. */
#define EVENTS                                                                               \
    "(SELECT events FROM runs WHERE id = t.run) + (SELECT CAST(coalesce(sum(events), 0) AS " \
    "BIGINT) FROM runs WHERE target = t.run)"

typedef struct {
    Server *server;
    Db *db;
    json_t *thread;       /* its row of slack_threads; what has been posted is noted here */
    const json_t *run;    /* locked */
    const Record *record; /* NULL until a worker has sent one */
    const Actor *creator;
} Follow;

static void put(const Follow *follow, const char *kind, const json_t *id, const char *state,
                json_t *content)
{
    g_autofree char *subject = json_is_integer(id)
                                   ? g_strdup_printf("%s %lld", kind, json_integer_value(id))
                                   : g_strjoin(" ", kind, json_string_value(id), NULL);
    slack_put(follow->server, follow->db, follow->thread, subject, state, content);
}

static const json_t *count_work(const Follow *follow)
{
    return db_row(follow->db,
                  "SELECT (SELECT count(*) FROM commands WHERE run = $1 AND status IN " UNFINISHED
                  ") AS commands, (SELECT count(*) FROM runs WHERE target = $1 AND ended IS NULL) "
                  "AS publications, (SELECT count(*) FROM approvals WHERE outcome IS NULL AND run "
                  "IN (SELECT id FROM runs WHERE id = $1 OR target = $1)) AS approvals",
                  FIELD(follow->run, "id"));
}

static char *describe_status(const Follow *follow)
{
    const json_t *run = follow->run, *work = count_work(follow);
    json_int_t commands = json_get_integer(work, "commands");
    if (json_get_integer(work, "approvals") > 0)
        return g_strdup("Waiting for an approval.");
    if (json_get_integer(work, "publications") > 0)
        return g_strdup("Publishing.");
    if (json_object_get(run, "ended") || json_object_get(run, "stop"))
        return g_strdup(queue_status_of(run) == QUEUE_FAILED ? "Failed." : "Stopped.");
    if (commands == 0)
        return g_strdup("Ready for a reply.");
    if (queue_status_of(run) != QUEUE_RUNNING)
        return g_strdup("Waiting for a worker.");
    return commands == 1 ? g_strdup("Working.")
                         : g_strdup_printf("Working, with %lld more to do.", commands - 1);
}

static void post_status(const Follow *follow)
{
    const char *id = json_get_string(follow->run, "id"), *origin = follow->server->site.origin;
    g_autofree char *status = describe_status(follow);
    g_autofree char *line = slack_is_url(origin) ? g_strdup_printf("%s Thread <%s/#/runs/%s|%s>",
                                                                   status, origin, id, id)
                                                 : g_strdup_printf("%s Thread %s", status, id);
    json_t *content = slack_content(line, json_get_string(follow->run, "reason"));
    if (!json_object_get(follow->run, "ended") && !json_object_get(follow->run, "stop"))
        slack_add_button(content, SLACK_STOP, id);
    put(follow, "status", NULL, NULL, content);
}

static void post_approvals(const Follow *follow)
{
    const json_t *rows = db_rows(
        follow->db,
        "SELECT a.* FROM approvals a LEFT JOIN slack_messages m ON m.run = $1 AND m.subject = "
        "'approval ' || a.id WHERE a.run IN (SELECT id FROM runs WHERE id = $1 OR target = $1) AND "
        "CASE WHEN m.id IS NULL THEN a.outcome IS NULL ELSE a.outcome <> m.state END ORDER BY a.id",
        FIELD(follow->run, "id"));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        put(follow, "approval", json_object_get(row, "id"), json_get_text(row, "outcome"),
            slack_content_of_approval(row));
    }
}

static void post_answers(const Follow *follow)
{
    const json_t *rows = db_rows(follow->db,
                                 "SELECT number, text FROM messages WHERE run = $1 AND number > $2 "
                                 "AND role = 'assistant' ORDER BY number",
                                 FIELD(follow->run, "id"), FIELD(follow->thread, "messages"));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *text = json_get_string(row, "text");
        put(follow, "answer", json_object_get(row, "number"), NULL,
            *text ? slack_content_of_answer(text) : slack_content("The agent said nothing.", NULL));
        json_object_set(follow->thread, "messages", json_object_get(row, "number"));
    }
}

static void withdraw_offers(const Follow *follow)
{
    const json_t *rows = db_rows(
        follow->db,
        "SELECT subject, content_json FROM slack_messages WHERE run = $1 AND state = '" OFFER "'",
        FIELD(follow->run, "id"));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        json_t *content = json_incref(json_object_get(row, "content"));
        slack_remove_buttons(content);
        put(follow, json_get_string(row, "subject"), NULL, NULL, content);
    }
}

/* Posts `content` with a Publish button for the version of the change that Slack was last told
 * of. */
static void offer(const Follow *follow, const char *kind, const json_t *id, json_t *content)
{
    const char *digest =
        follow->record && follow->record->tip ? json_get_string(follow->thread, "digest") : NULL;
    if (digest)
        slack_add_button(content, SLACK_PUBLISH, digest);
    put(follow, kind, id, digest ? OFFER : NULL, content);
}

static void post_publications(const Follow *follow)
{
    const json_t *rows =
        db_rows(follow->db,
                "SELECT * FROM runs p WHERE target = $1 AND ended IS NOT NULL AND NOT EXISTS "
                "(SELECT 1 FROM slack_messages WHERE run = $1 AND subject = 'publication ' || "
                "p.id) ORDER BY id",
                FIELD(follow->run, "id"));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i), *id = json_object_get(row, "id");
        const char *url = json_get_string(row, "url");
        withdraw_offers(follow);
        if (queue_status_of(row) != QUEUE_FINISHED || json_get_integer(row, "exit_code") != 0) {
            g_autofree char *line =
                g_strdup_printf("The change was not published. See run %s.", json_string_value(id));
            offer(follow, "publication", id, slack_content(line, json_get_string(row, "reason")));
            continue;
        }
        g_autofree char *line = slack_is_url(url) ? g_strdup_printf("Published: <%s>", url) : NULL;
        put(follow, "publication", id, NULL, slack_content(line ?: "Published.", NULL));
    }
}

static bool has_succeeded(const json_t *command)
{
    return command_status_of(command) == COMMAND_FINISHED &&
           json_get_integer(command, "exit_code") == 0;
}

/* Posts the failures among the commands that have ended since the last pass. Returns the last
 * command that ended, or NULL. */
static const json_t *post_failures(const Follow *follow)
{
    const json_t *rows = db_rows(follow->db,
                                 "SELECT number, is_message, status, exit_code FROM commands WHERE "
                                 "run = $1 AND number > $2 ORDER BY number",
                                 FIELD(follow->run, "id"), FIELD(follow->thread, "commands"));
    const json_t *row = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        row = json_array_get(rows, i);
        json_object_set(follow->thread, "commands", json_object_get(row, "number"));
        if (has_succeeded(row) || !json_get_integer(row, "is_message") ||
            (command_status_of(row) == COMMAND_CANCELLED &&
             queue_status_of(follow->run) != QUEUE_FAILED))
            continue;
        g_autofree char *line = command_status_of(row) == COMMAND_FINISHED
                                    ? g_strdup_printf("The agent failed, with exit code %lld.",
                                                      json_get_integer(row, "exit_code"))
                                    : g_strdup("The agent could not finish.");
        put(follow, "failure", json_object_get(row, "number"), NULL,
            slack_content(line, json_get_string(follow->run, "reason")));
    }
    return row;
}

static bool asks_about_paths(const Follow *follow)
{
    const json_t *project =
        db_row(follow->db, "SELECT * FROM projects WHERE workspace = $1 AND name = $2",
               FIELD(follow->run, "workspace"), FIELD(follow->run, "project"));
    g_autoptr(Config) config =
        expected_config_new(follow->server, project, json_object_get(follow->run, "request"), NULL);
    g_auto(GStrv) paths = config ? config_texts(config, KEY_ASK_PATHS) : NULL;
    return paths && *paths;
}

/* Posts only the codes of the gate's findings, since their paths and messages are for those who
 * may read the run. */
static void post_refusal(const Follow *follow, const json_t *id)
{
    const json_t *findings =
        json_object_get(follow->record ? follow->record->gate : NULL, "findings");
    json_t *codes = db_keep(follow->db, json_array());
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_t *code = json_object_get(json_array_get(findings, i), "code");
        if (json_is_string(code) && !json_has_string(codes, json_string_value(code)))
            json_array_append(codes, code);
    }
    g_auto(GStrv) names = json_to_strv(codes);
    g_autofree char *list = g_strjoinv(", ", names);
    json_t *content = slack_content("The gate refused the change:", list);
    if (g_str_equal(list, "gate_protected_path") && asks_about_paths(follow))
        offer(follow, "change", id, content);
    else
        put(follow, "change", id, NULL, content);
}

static bool publishes_unasked(const Follow *follow, const json_t *command)
{
    return json_get_integer(follow->thread, "publish") && json_get_integer(command, "is_message") &&
           has_succeeded(command) && !json_object_get(follow->run, "ended") &&
           !json_object_get(follow->run, "stop");
}

/* Posts once for each version of the change. */
static void post_change(const Follow *follow, const json_t *command)
{
    const json_t *id = json_object_get(command, "number");
    g_autofree char *digest = slack_change_digest(follow->db, follow->run);
    if (json_member_is(follow->thread, "digest", digest))
        return;
    json_object_set_new(follow->thread, "digest", json_string(digest));
    withdraw_offers(follow);
    g_autoptr(GError) refusal = NULL;
    if (json_member_is(follow->run, "verdict", "refuse"))
        post_refusal(follow, id);
    else if (!json_member_is(follow->run, "verdict", "pass"))
        return;
    else if (!publishes_unasked(follow, command))
        offer(follow, "change", id, slack_content("The change has passed the gate.", NULL));
    else if (!slack_act(follow->server, follow->db, follow->creator, follow->thread, "publish",
                        call_pick(follow->thread, "run"), NULL, &refusal))
        offer(follow, "change", id,
              slack_content("The change was not published:", slack_explain(refusal)));
}

static void post_news(Follow *follow)
{
    const json_t *work = count_work(follow);
    g_autoptr(Record) record =
        record_from_json(json_object_get(db_row(follow->db, "SELECT * FROM records WHERE run = $1",
                                                FIELD(follow->run, "id")),
                                         "record"),
                         NULL);
    follow->record = record;
    /* The status is the thread's first message, and what follows may change it. */
    if (json_get_integer(follow->thread, "events") == 0)
        post_status(follow);
    post_approvals(follow);
    post_answers(follow);
    post_publications(follow);
    if (json_get_integer(work, "commands") == 0 && json_get_integer(work, "publications") == 0) {
        const json_t *last = post_failures(follow);
        if (last)
            post_change(follow, last);
    }
    post_status(follow);
}

/* The events are counted first, so what happens meanwhile is news for the next pass. */
static void follow_one(Server *server, Db *db, const json_t *found)
{
    submit_lock(db, json_get_string(found, "workspace"));
    const json_t *run = queue_lock(db, json_get_string(found, "run"));
    json_t *thread = db_row(db,
                            "SELECT t.*, c.publish, " EVENTS " AS events_now FROM slack_threads t "
                            "JOIN slack_channels c ON c.workspace = t.workspace AND c.id = t.place "
                            "WHERE t.run = $1",
                            FIELD(found, "run"));
    if (!run || !thread)
        return;
    g_auto(Actor) creator = {0};
    actor_of_run(&creator, db, run);
    /* Messages are posted on behalf of the thread's creator, and so only while the creator may
     * read the thread. */
    if (creator.member && guard_find_run(db, &creator, json_get_string(run, "id")))
        post_news(&(Follow){server, db, thread, run, .creator = &creator});
    db_rows(db,
            "UPDATE slack_threads SET events = $2, messages = $3, commands = $4, digest = $5 "
            "WHERE run = $1",
            FIELD(thread, "run"), FIELD(thread, "events_now"), FIELD(thread, "messages"),
            FIELD(thread, "commands"), FIELD(thread, "digest"));
}

void slack_follow_all(Server *server, Db *db)
{
    const json_t *rows =
        db_rows(db, "SELECT run, workspace FROM slack_threads t WHERE t.events <> " EVENTS);
    for (size_t i = 0; i < json_array_size(rows) && !server_is_stopping(server); i++) {
        const json_t *row = json_array_get(rows, i);
        g_autoptr(Db) own = db_new(server->pool);
        follow_one(server, own, row);
        if (!db_commit(own))
            log_event("database_failed", "{s:s, s:O, s:o}", "chore", TOPIC_SLACK_FOLLOW, "run",
                      json_object_get(row, "run"), "error", json_text(db_failure(own)->message));
    }
}
