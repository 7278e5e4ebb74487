#include "server/slack/outbox.h"

#include "base/log.h"
#include "server/slack/app.h"
#include "server/slack/content.h"
#include "server/slack/markup.h"
#include "text/client.h"

enum {
    TRIES_MAX = 6,
    EPHEMERAL_MAX = 100, /* that wait, in one channel */
    SCREEN_SECONDS = 15,
    CLAIM_MS = (SCREEN_SECONDS + 2 * OUTBOUND_SECONDS + 10) * 1000,
    PAUSE_SECONDS_MAX = 60 * 60,
};

void slack_put(Server *server, Db *db, const json_t *thread, const char *subject, const char *state,
               json_t *content)
{
    if (db_row(db,
               "INSERT INTO slack_messages AS m (id, workspace, place, thread_ts, run, subject, "
               "state, content_json) VALUES ($1, $2, $3, $4, $5, $6, $7, $8) "
               "ON CONFLICT (run, subject) DO UPDATE SET state = $7, content_json = $8, "
               "version = m.version + 1 WHERE m.content_json <> $8 RETURNING id",
               TEXT(server_new_id(server, db)), FIELD(thread, "workspace"), FIELD(thread, "place"),
               FIELD(thread, "thread_ts"), FIELD(thread, "run"), TEXT(subject), TEXT(state),
               JSON(db_keep(db, content))))
        db_notify(db, TOPIC_SLACK_OUTBOX);
}

void slack_put_ephemeral(Server *server, Db *db, const json_t *where, json_t *content)
{
    db_rows(db,
            "INSERT INTO slack_messages (id, workspace, place, thread_ts, reader, content_json) "
            "SELECT $1, $2, $3, $4, $5, $6 WHERE (SELECT count(*) FROM slack_messages WHERE "
            "workspace = $2 AND place = $3 AND run IS NULL) < $7",
            TEXT(server_new_id(server, db)), FIELD(where, "workspace"), FIELD(where, "place"),
            FIELD(where, "thread_ts"), FIELD(where, "user"), JSON(db_keep(db, content)),
            NUMBER(EPHEMERAL_MAX));
    db_notify(db, TOPIC_SLACK_OUTBOX);
}

static json_t *find_due(Db *db)
{
    return db_row(db,
                  "SELECT m.id, a.workspace, a.bot_token FROM slack_messages m JOIN slack_apps a "
                  "ON a.workspace = m.workspace WHERE m.sent < m.version AND m.due <= now_ms() AND "
                  "a.paused_until <= now_ms() AND NOT EXISTS (SELECT 1 FROM slack_messages e WHERE "
                  "e.run = m.run AND e.id < m.id AND e.sent < e.version) ORDER BY m.id LIMIT 1");
}

static const char *method_for(const json_t *message)
{
    return json_object_get(message, "reader") ? "chat.postEphemeral"
           : json_object_get(message, "ts")   ? "chat.update"
                                              : "chat.postMessage";
}

/* Returns the message without its untrusted text. `why` is shown in Slack, and `cause` is
 * logged. */
static json_t *withhold(const json_t *message, const char *why, const char *cause)
{
    log_event("slack_withheld", "{s:O, s:O*, s:o}", "place", json_object_get(message, "place"),
              "run", json_object_get(message, "run"), "error", json_text(cause));
    return slack_content_withheld(json_object_get(message, "content"), why);
}

/* The scan for secrets is done here, because every message comes this way and no transaction is
 * open. */
static json_t *screened_content(const json_t *message)
{
    const json_t *content = json_object_get(message, "content");
    const char *quoted = json_get_string(content, SLACK_QUOTED);
    g_autoptr(GError) cause = NULL;
    if (!quoted || text_check_secrets(quoted, SCREEN_SECONDS, &cause))
        return call_pick(content, "text blocks");
    return withhold(message,
                    g_error_matches(cause, POSTERN_ERROR, ERROR_REFUSED)
                        ? "The text holds a secret"
                        : "The text could not be searched for secrets",
                    cause->message);
}

/* Takes `content`. */
static HttpsReply send_content(const Server *server, const char *token, const json_t *message,
                               json_t *content)
{
    g_autoptr(json_t) arguments =
        call_pick(message, json_object_get(message, "ts") ? "ts" : "thread_ts");
    json_object_update_new(arguments, content);
    json_object_update_new(arguments, json_pack("{s:O, s:O*, s:s, s:b}", "channel",
                                                json_object_get(message, "place"), "user",
                                                json_object_get(message, "reader"), "parse", "none",
                                                "link_names", false));
    if (g_str_equal(method_for(message), "chat.postMessage"))
        json_object_update_new(
            arguments, json_pack("{s:b, s:b}", "unfurl_links", false, "unfurl_media", false));
    return slack_call(server, token, method_for(message), arguments);
}

static HttpsReply send_once(const Server *server, const json_t *app, const json_t *message)
{
    if (json_get_integer(message, "tries") > TRIES_MAX)
        return (HttpsReply){
            .problem =
                "the server that last tried to send the message stopped before Slack answered"};
    g_autofree char *token = slack_unseal(server, app, "bot_token");
    if (!token)
        return (HttpsReply){.problem =
                                "the stored bot token cannot be decrypted; connect Slack again"};
    HttpsReply reply = send_content(server, token, message, screened_content(message));
    if (!slack_refuses_content(&reply) ||
        !json_object_get(json_object_get(message, "content"), SLACK_QUOTED))
        return reply;
    /* Send the message without the text, or the Slack thread would never learn of the answer or
     * the waiting approval. */
    json_t *bare = withhold(message, "Slack would not take the text", slack_problem(&reply));
    https_reply_clear(&reply);
    return send_content(server, token, message, bare);
}

/* Marks this version as sent. A newer version that was set meanwhile is still due. */
static void finish(Db *db, const json_t *message, const char *ts)
{
    if (json_object_get(message, "reader"))
        db_rows(db, "DELETE FROM slack_messages WHERE id = $1", FIELD(message, "id"));
    else
        db_rows(db,
                "UPDATE slack_messages SET sent = $2, ts = coalesce(ts, $3), tries = 0, due = 0 "
                "WHERE id = $1",
                FIELD(message, "id"), FIELD(message, "version"), TEXT(slack_is_ts(ts) ? ts : NULL));
}

static void take_reply(const Server *server, Db *db, const json_t *message, const HttpsReply *reply)
{
    const char *problem = slack_problem(reply);
    /* To be told to wait is no failure, and uses up no try. */
    json_int_t tries = json_get_integer(message, "tries") - (reply->status == 429);
    bool will_retry = problem && slack_may_recover(reply) && tries < TRIES_MAX;
    uint64_t wait_ms = server->limits.backoff_ms << (CLAMP(tries, 1, TRIES_MAX) - 1);
    if (reply->status == 429) {
        wait_ms =
            1000 * (uint64_t)CLAMP(https_reply_number(reply, "retry-after"), 1, PAUSE_SECONDS_MAX);
        db_rows(db,
                "UPDATE slack_apps SET paused_until = now_ms() + $2 WHERE workspace = $1 AND "
                "paused_until < now_ms() + $2",
                FIELD(message, "workspace"), NUMBER(wait_ms));
    }
    if (will_retry)
        db_rows(db, "UPDATE slack_messages SET due = now_ms() + $2, tries = $3 WHERE id = $1",
                FIELD(message, "id"), NUMBER(wait_ms), NUMBER(tries));
    else
        finish(db, message, problem ? NULL : json_get_string(reply->body, "ts"));
    if (db_commit(db) && problem)
        log_event(will_retry ? "slack_deferred" : "slack_dropped", "{s:s, s:O, s:O*, s:i, s:s}",
                  "method", method_for(message), "place", json_object_get(message, "place"), "run",
                  json_object_get(message, "run"), "status", (int)reply->status, "error", problem);
}

bool slack_send_next(Server *server, Db *db)
{
    const json_t *due = find_due(db);
    /* The message is claimed by putting off its due time, so the claim expires by itself if this
     * server dies. */
    const json_t *message =
        due ? db_row(db,
                     "UPDATE slack_messages SET due = now_ms() + $2, tries = tries + 1 WHERE id = "
                     "$1 AND due <= now_ms() AND sent < version RETURNING *",
                     FIELD(due, "id"), NUMBER(CLAIM_MS))
            : NULL;
    if (db_commit(db) && message) {
        g_auto(HttpsReply) reply = send_once(server, due, message);
        take_reply(server, db, message, &reply);
    }
    return due && !db_failure(db);
}
