#include "server/slack/inbox.h"

#include "server/http/router.h"
#include "server/runs/queue.h"
#include "server/runs/submit.h"
#include "server/slack/act.h"
#include "server/slack/app.h"
#include "server/slack/change.h"
#include "server/slack/content.h"
#include "server/slack/follow.h"
#include "server/slack/form.h"
#include "server/slack/markup.h"
#include "server/slack/outbox.h"

enum {
    WORD_BYTES_MAX = 200 /* of a challenge, an event's id or a button's value */
};

/* A message or a button press from Slack. `place` is the id of the Slack channel. */
typedef struct {
    Server *server;
    Db *db;
    const char *team;
    const char *place;
    const char *user;
    const char *thread_ts; /* NULL outside a thread */
    const json_t *binding; /* this and `thread` are database rows, or NULL */
    const json_t *thread;
    Actor actor;
} Incoming;

static void incoming_clear(Incoming *incoming)
{
    actor_clear(&incoming->actor);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Incoming, incoming_clear)

static json_t *answer(const char *outcome, const char *reason)
{
    return json_pack("{s:s, s:s*}", "outcome", outcome, "reason", reason);
}

static const char *word_of(const json_t *object, const char *key)
{
    const char *text = json_get_string(object, key);
    return text && strlen(text) <= WORD_BYTES_MAX ? text : NULL;
}

static void look_up(Incoming *incoming, const char *thread_ts)
{
    DbValue team = TEXT(incoming->team), place = TEXT(incoming->place);
    incoming->binding = db_row(
        incoming->db, "SELECT * FROM slack_channels WHERE workspace = $1 AND id = $2", team, place);
    incoming->thread =
        db_row(incoming->db,
               "SELECT t.*, r.ended FROM slack_threads t JOIN runs r ON r.id = t.run "
               "WHERE t.workspace = $1 AND t.place = $2 AND t.thread_ts = $3",
               team, place, TEXT(thread_ts));
    actor_of_slack(&incoming->actor, incoming->db, incoming->team, incoming->user);
}

/* Notes `key`, and returns false if it has been seen before. Frees `key`. */
static bool is_new(const Incoming *incoming, char *key)
{
    g_autofree char *own = key;
    return db_row(incoming->db,
                  "INSERT INTO slack_receipts VALUES ($1, $2, now_ms()) ON CONFLICT DO NOTHING "
                  "RETURNING key",
                  TEXT(incoming->team), TEXT(own));
}

static json_t *conclude(const Incoming *incoming, const GError *refusal)
{
    if (!refusal) {
        db_notify(incoming->db, TOPIC_SLACK_FOLLOW);
        return answer("done", NULL);
    }
    g_autoptr(json_t) where =
        json_pack("{s:s, s:s, s:s, s:s*}", "workspace", incoming->team, "place", incoming->place,
                  "user", incoming->user, "thread_ts", incoming->thread_ts);
    slack_put_ephemeral(incoming->server, incoming->db, where,
                        slack_content("Postern did not do that:", slack_explain(refusal)));
    return answer("refused", NULL);
}

static bool check_member(const Incoming *incoming, GError **error)
{
    return incoming->actor.member || fail(error,
                                          "no member of the Postern workspace has your Slack id, "
                                          "%s; an admin of Postern can add it",
                                          incoming->user);
}

static const char *agent_for(const Incoming *incoming)
{
    const json_t *project =
        db_row(incoming->db,
               "SELECT options_json FROM projects WHERE workspace = $1 AND name = coalesce($2, "
               "(SELECT project FROM repositories WHERE workspace = $1 AND name = $3))",
               TEXT(incoming->team), FIELD(incoming->binding, "project"),
               FIELD(incoming->binding, "repository"));
    return json_get_string(incoming->binding, "agent")
               ?: json_get_string(json_object_get(project, "options"), "agent")
               ?: config_text(incoming->server->config, KEY_AGENT) ?: DEFAULT_AGENT;
}

static void start_thread(const Incoming *incoming, const char *thread_ts, const char *words,
                         GError **error)
{
    Db *db = incoming->db;
    json_t *request = call_pick(incoming->binding, "channel repository project");
    json_object_set_new(request, "agent", json_string(agent_for(incoming)));
    slack_act_begin(db);
    const json_t *run = db_keep(db, router_act(incoming->server, db, &incoming->actor,
                                               "create_thread", NULL, request, error));
    if (run && db_keep(db, router_act(incoming->server, db, &incoming->actor, "say",
                                      json_pack("{s:s}", "thread", json_get_string(run, "id")),
                                      json_pack("{s:s}", "text", words), error)))
        db_rows(db,
                "INSERT INTO slack_threads (run, workspace, place, thread_ts, member) VALUES ($1, "
                "$2, $3, $4, $5)",
                FIELD(run, "id"), TEXT(incoming->team), TEXT(incoming->place), TEXT(thread_ts),
                TEXT(incoming->actor.member));
    slack_act_end(incoming->server, db, &incoming->actor, "create_thread", *error,
                  call_pick(incoming->binding, "channel repository"));
}

/* Performs an API operation whose path parameter `param` is `id`, or the thread's own id if that
 * is NULL. Takes over `body`. */
static void act(const Incoming *incoming, const char *operation, const char *param, const char *id,
                json_t *body, GError **error)
{
    slack_act(incoming->server, incoming->db, &incoming->actor, incoming->thread, operation,
              json_pack("{s:s}", param, id ?: json_get_string(incoming->thread, "run")), body,
              error);
}

static void act_on_message(const Incoming *incoming, const char *thread_ts, const char *words,
                           GError **error)
{
    if (!check_member(incoming, error))
        return;
    if (!*words)
        error_set(error, "the message has no words for the agent; say what the agent should do");
    else if (incoming->thread)
        act(incoming, "say", "thread", NULL, json_pack("{s:s}", "text", words), error);
    else
        start_thread(incoming, thread_ts, words, error);
}

/* A message that does not mention the bot is for Postern only if it is the creator's reply in a
 * thread that has not ended, and does not begin by mentioning someone else. */
static bool is_for_postern(const Incoming *incoming, const char *text, const char *bot)
{
    return incoming->binding &&
           (slack_mentions(text, bot) ||
            (incoming->actor.member &&
             json_member_is(incoming->thread, "member", incoming->actor.member) &&
             !json_object_get(incoming->thread, "ended") && !g_str_has_prefix(text, "<@")));
}

static bool is_new_from_a_person(const json_t *event, const char *bot)
{
    /* A reply that is also sent to the channel has a subtype, as has a message with a file. */
    static const char *const written[] = {"", "thread_broadcast", "file_share", NULL};
    return (json_member_is(event, "type", "app_mention") ||
            json_member_is(event, "type", "message")) &&
           g_strv_contains(written, json_get_text(event, "subtype")) &&
           !json_get_string(event, "bot_id") && !json_object_get(event, "edited") &&
           !json_member_is(event, "user", bot);
}

/* In a channel that teams share, the envelope's team_id may be that of any of them. */
static bool is_from_slack_team(const json_t *envelope, const char *slack_team)
{
    const json_t *event = json_object_get(envelope, "event"),
                 *installed = json_array_get(json_object_get(envelope, "authorizations"), 0);
    const char *authors = json_get_string(event, "user_team") ?: json_get_string(event, "team");
    if (!json_member_is(installed ?: envelope, "team_id", slack_team))
        return false;
    return authors ? g_str_equal(authors, slack_team)
                   : json_member_is(envelope, "team_id", slack_team) &&
                         !json_is_true(json_object_get(envelope, "is_ext_shared_channel"));
}

static json_t *take_message(Call *call, const json_t *app, const json_t *envelope, GError **error)
{
    const json_t *event = json_object_get(envelope, "event");
    const char *bot = json_get_string(app, "bot_user_id"), *id = word_of(envelope, "event_id"),
               *ts = json_get_string(event, "ts"), *text = json_get_text(event, "text");
    if (!is_new_from_a_person(event, bot))
        return answer("ignored", "the event is not a new message from a person");
    if (!is_from_slack_team(envelope, json_get_string(app, "team_id")))
        return answer("ignored", "the sender is from another team in Slack");
    g_auto(Incoming) incoming = {call->server,
                                 call->db,
                                 json_get_string(app, "workspace"),
                                 json_get_string(event, "channel"),
                                 json_get_string(event, "user"),
                                 json_get_string(event, "thread_ts")};
    const char *thread_ts = incoming.thread_ts ?: ts;
    if (!id || !slack_is_id(incoming.place) || !slack_is_id(incoming.user) || !slack_is_ts(ts) ||
        !slack_is_ts(thread_ts))
        return refuse(error, 400,
                      "a Slack message event needs a valid event_id, channel, user and ts");
    /* Most messages are not for Postern, and need no lock. */
    if (incoming.thread_ts || slack_mentions(text, bot)) {
        submit_lock(call->db, incoming.team);
        look_up(&incoming, thread_ts);
    }
    if (!is_for_postern(&incoming, text, bot))
        return answer("ignored", "the message is not for Postern, or its channel is not bound to a "
                                 "repository or project");
    /* A mention comes as two events. */
    if (!is_new(&incoming, g_strconcat("event ", id, NULL)) ||
        !is_new(&incoming, g_strjoin(" ", "message", incoming.place, ts, NULL)))
        return answer("duplicate", NULL);
    g_autofree char *words = slack_unescape(text, bot);
    g_autoptr(GError) refusal = NULL;
    act_on_message(&incoming, thread_ts, words, &refusal);
    return conclude(&incoming, refusal);
}

json_t *slack_take_event(Call *call, GError **error)
{
    const json_t *app = slack_authenticate(call, error);
    if (!app)
        return NULL;
    const json_t *envelope = db_keep(call->db, json_parse_foreign(span_of_string(call->raw), 0));
    if (!json_is_object(envelope))
        return refuse(error, 400, "the body of a Slack event must be a JSON object");
    if (json_member_is(envelope, "type", "url_verification"))
        return json_pack("{s:s*}", "challenge", word_of(envelope, "challenge"));
    return json_member_is(envelope, "type", "event_callback")
               ? take_message(call, app, envelope, error)
               : answer("ignored", "the request is not an event callback");
}

static bool is_threads_approval(const Incoming *incoming, const char *id)
{
    return db_row(incoming->db,
                  "SELECT a.id FROM approvals a JOIN runs r ON r.id = a.run WHERE a.id = $1 AND "
                  "(r.id = $2 OR r.target = $2)",
                  TEXT(id), FIELD(incoming->thread, "run"));
}

/* The run stays locked, so that this is the change that is published. */
static bool is_threads_change(const Incoming *incoming, const char *digest)
{
    g_autofree char *now = slack_change_digest(
        incoming->db, queue_lock(incoming->db, json_get_string(incoming->thread, "run")));
    return g_str_equal(now, digest);
}

static void act_on_button(const Incoming *incoming, const char *button, const char *value,
                          GError **error)
{
    bool approves = g_str_equal(button, SLACK_APPROVE);
    if (!check_member(incoming, error))
        return;
    if (!incoming->thread)
        error_set(
            error,
            "Postern no longer follows this Slack thread; mention Postern to start a new one");
    else if (g_str_equal(button, SLACK_STOP))
        act(incoming, "stop_thread", "thread", NULL, NULL, error);
    else if (g_str_equal(button, SLACK_PUBLISH) && is_threads_change(incoming, value))
        act(incoming, "publish", "run", NULL, NULL, error);
    else if ((approves || g_str_equal(button, SLACK_DENY)) && is_threads_approval(incoming, value))
        act(incoming, "decide", "approval", value, json_pack("{s:b}", "approved", approves), error);
    else
        error_set(error, "the button is out of date; use the newest message in the thread");
}

json_t *slack_take_action(Call *call, GError **error)
{
    const json_t *app = slack_authenticate(call, error);
    if (!app)
        return NULL;
    const json_t *payload = db_keep(call->db, slack_read_form(span_of_string(call->raw))),
                 *user = json_object_get(payload, "user"),
                 *action = json_array_get(json_object_get(payload, "actions"), 0);
    const char *slack_team = json_get_string(app, "team_id"),
               *button = word_of(action, "action_id"), *value = word_of(action, "value"),
               *ts = json_get_string(action, "action_ts");
    if (!json_is_object(payload))
        return refuse(error, 400,
                      "the body of a Slack action must be a form whose payload is a JSON object");
    if (!json_member_is(payload, "type", "block_actions"))
        return answer("ignored", "the action is not the press of a button");
    if (!json_member_is(json_object_get(payload, "team"), "id", slack_team) ||
        !json_member_is(user, "team_id", slack_team))
        return answer("ignored", "the sender is from another team in Slack");
    g_auto(Incoming) incoming = {call->server,
                                 call->db,
                                 json_get_string(app, "workspace"),
                                 json_get_string(json_object_get(payload, "channel"), "id"),
                                 json_get_string(user, "id"),
                                 json_get_string(json_object_get(payload, "message"), "thread_ts")};
    if (!button || !value || !slack_is_ts(ts) || !slack_is_id(incoming.place) ||
        !slack_is_id(incoming.user) || !slack_is_ts(incoming.thread_ts))
        return refuse(error, 400,
                      "a Slack button press needs a valid button, user, and message in a thread");
    submit_lock(call->db, incoming.team);
    look_up(&incoming, incoming.thread_ts);
    if (!incoming.binding)
        return answer("ignored", "the Slack channel is not bound to a repository or project");
    if (!is_new(&incoming, g_strjoin(" ", "press", incoming.user, ts, NULL)))
        return answer("duplicate", NULL);
    g_autoptr(GError) refusal = NULL;
    act_on_button(&incoming, button, value, &refusal);
    return conclude(&incoming, refusal);
}
