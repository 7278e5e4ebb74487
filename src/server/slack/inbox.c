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

/* A message or a press. */
typedef struct {
    Server *server;
    Db *db;
    const char *workspace;
    const char *place;
    const char *user;
    const char *thread_ts; /* NULL outside a thread */
    const json_t *binding; /* rows, or NULL */
    const json_t *thread;
    Actor actor;
} Visit;

static void visit_clear(Visit *visit)
{
    actor_clear(&visit->actor);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Visit, visit_clear)

static json_t *answer(const char *outcome, const char *reason)
{
    return json_pack("{s:s, s:s*}", "outcome", outcome, "reason", reason);
}

static const char *word_of(const json_t *object, const char *key)
{
    const char *text = json_get_string(object, key);
    return text && strlen(text) <= WORD_BYTES_MAX ? text : NULL;
}

static void look_up(Visit *visit, const char *thread_ts)
{
    DbValue workspace = TEXT(visit->workspace), place = TEXT(visit->place);
    visit->binding =
        db_row(visit->db, "SELECT * FROM slack_channels WHERE workspace = $1 AND id = $2",
               workspace, place);
    visit->thread = db_row(visit->db,
                           "SELECT t.*, r.ended FROM slack_threads t JOIN runs r ON r.id = t.run "
                           "WHERE t.workspace = $1 AND t.place = $2 AND t.thread_ts = $3",
                           workspace, place, TEXT(thread_ts));
    actor_of_slack(&visit->actor, visit->db, visit->workspace, visit->user);
}

/* Takes `key`. */
static bool is_new(const Visit *visit, char *key)
{
    g_autofree char *own = key;
    return db_row(visit->db,
                  "INSERT INTO slack_receipts VALUES ($1, $2, now_ms()) ON CONFLICT DO NOTHING "
                  "RETURNING key",
                  TEXT(visit->workspace), TEXT(own));
}

static json_t *conclude(const Visit *visit, const GError *refusal)
{
    if (!refusal) {
        db_ring(visit->db, SLACK_FOLLOW_TOPIC);
        return answer("done", NULL);
    }
    g_autoptr(json_t) where =
        json_pack("{s:s, s:s, s:s, s:s*}", "workspace", visit->workspace, "place", visit->place,
                  "user", visit->user, "thread_ts", visit->thread_ts);
    slack_whisper(visit->server, visit->db, where,
                  slack_content("Postern did not do that:", slack_explain(refusal)));
    return answer("refused", NULL);
}

static bool check_member(const Visit *visit, GError **error)
{
    return visit->actor.member ||
           fail(error, "no member has your Slack id, %s; an admin of Postern can add it",
                visit->user);
}

static const char *agent_for(const Visit *visit)
{
    const json_t *project =
        db_row(visit->db,
               "SELECT options_json FROM projects WHERE workspace = $1 AND name = coalesce($2, "
               "(SELECT project FROM repositories WHERE workspace = $1 AND name = $3))",
               TEXT(visit->workspace), FIELD(visit->binding, "project"),
               FIELD(visit->binding, "repository"));
    return json_get_string(visit->binding, "agent")
               ?: json_get_string(json_object_get(project, "options"), "agent")
               ?: config_text(visit->server->config, KEY_AGENT) ?: DEFAULT_AGENT;
}

static void start_thread(const Visit *visit, const char *thread_ts, const char *words,
                         GError **error)
{
    Db *db = visit->db;
    json_t *request = call_pick(visit->binding, "channel repository project");
    json_object_set_new(request, "agent", json_string(agent_for(visit)));
    slack_act_begin(db);
    const json_t *run = db_keep(
        db, router_act(visit->server, db, &visit->actor, "create_thread", NULL, request, error));
    if (run && db_keep(db, router_act(visit->server, db, &visit->actor, "say",
                                      json_pack("{s:s}", "thread", json_get_string(run, "id")),
                                      json_pack("{s:s}", "text", words), error)))
        db_rows(db,
                "INSERT INTO slack_threads (run, workspace, place, thread_ts, member) VALUES ($1, "
                "$2, $3, $4, $5)",
                FIELD(run, "id"), TEXT(visit->workspace), TEXT(visit->place), TEXT(thread_ts),
                TEXT(visit->actor.member));
    slack_act_end(visit->server, db, &visit->actor, "create_thread", *error,
                  call_pick(visit->binding, "channel repository"));
}

/* `param` names `id` in the operation's path; NULL stands for the thread's own. Takes `body`. */
static void act(const Visit *visit, const char *operation, const char *param, const char *id,
                json_t *body, GError **error)
{
    slack_act(visit->server, visit->db, &visit->actor, visit->thread, operation,
              json_pack("{s:s}", param, id ?: json_get_string(visit->thread, "run")), body, error);
}

static void hear(const Visit *visit, const char *thread_ts, const char *words, GError **error)
{
    if (!check_member(visit, error))
        return;
    if (!*words)
        error_set(error, "the message has no words for the agent");
    else if (visit->thread)
        act(visit, "say", "thread", NULL, json_pack("{s:s}", "text", words), error);
    else
        start_thread(visit, thread_ts, words, error);
}

/* With no mention, it is only its creator's reply in a thread that goes on, and not one that begins
 * with another's name. */
static bool is_for_postern(const Visit *visit, const char *text, const char *bot)
{
    return visit->binding &&
           (slack_mentions(text, bot) ||
            (visit->actor.member && json_member_is(visit->thread, "member", visit->actor.member) &&
             !json_object_get(visit->thread, "ended") && !g_str_has_prefix(text, "<@")));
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
static bool is_from_team(const json_t *envelope, const char *team)
{
    const json_t *event = json_object_get(envelope, "event"),
                 *installed = json_array_get(json_object_get(envelope, "authorizations"), 0);
    const char *authors = json_get_string(event, "user_team") ?: json_get_string(event, "team");
    if (!json_member_is(installed ?: envelope, "team_id", team))
        return false;
    return authors ? g_str_equal(authors, team)
                   : json_member_is(envelope, "team_id", team) &&
                         !json_is_true(json_object_get(envelope, "is_ext_shared_channel"));
}

static json_t *take_message(Call *call, const json_t *app, const json_t *envelope, GError **error)
{
    const json_t *event = json_object_get(envelope, "event");
    const char *bot = json_get_string(app, "bot_user_id"), *id = word_of(envelope, "event_id"),
               *ts = json_get_string(event, "ts"), *text = json_get_text(event, "text");
    if (!is_new_from_a_person(event, bot))
        return answer("ignored", "it is no new message from a person");
    if (!is_from_team(envelope, json_get_string(app, "team_id")))
        return answer("ignored", "it is from another team");
    g_auto(Visit) visit = {call->server,
                           call->db,
                           json_get_string(app, "workspace"),
                           json_get_string(event, "channel"),
                           json_get_string(event, "user"),
                           json_get_string(event, "thread_ts")};
    const char *thread_ts = visit.thread_ts ?: ts;
    if (!id || !slack_is_id(visit.place) || !slack_is_id(visit.user) || !slack_is_ts(ts) ||
        !slack_is_ts(thread_ts))
        return refuse(error, 400, "a message has an event_id, a channel, a user and a ts");
    /* Most are chatter, and take no lock. */
    if (visit.thread_ts || slack_mentions(text, bot)) {
        submit_lock(call->db, visit.workspace);
        look_up(&visit, thread_ts);
    }
    if (!is_for_postern(&visit, text, bot))
        return answer("ignored", "it is not for Postern, or its channel is not bound");
    /* A mention comes as two events. */
    if (!is_new(&visit, g_strconcat("event ", id, NULL)) ||
        !is_new(&visit, g_strjoin(" ", "message", visit.place, ts, NULL)))
        return answer("duplicate", NULL);
    g_autofree char *words = slack_unescape(text, bot);
    g_autoptr(GError) refusal = NULL;
    hear(&visit, thread_ts, words, &refusal);
    return conclude(&visit, refusal);
}

json_t *slack_take_event(Call *call, GError **error)
{
    const json_t *app = slack_authenticate(call, error);
    if (!app)
        return NULL;
    const json_t *envelope = db_keep(call->db, json_parse_foreign(span_of_string(call->raw), 0));
    if (!json_is_object(envelope))
        return refuse(error, 400, "an event is a JSON object");
    if (json_member_is(envelope, "type", "url_verification"))
        return json_pack("{s:s*}", "challenge", word_of(envelope, "challenge"));
    return json_member_is(envelope, "type", "event_callback")
               ? take_message(call, app, envelope, error)
               : answer("ignored", "it is no event");
}

static bool is_threads_approval(const Visit *visit, const char *id)
{
    return db_row(visit->db,
                  "SELECT a.id FROM approvals a JOIN runs r ON r.id = a.run WHERE a.id = $1 AND "
                  "(r.id = $2 OR r.target = $2)",
                  TEXT(id), FIELD(visit->thread, "run"));
}

/* The run stays locked, so that this is the change that is published. */
static bool is_threads_change(const Visit *visit, const char *digest)
{
    g_autofree char *now = slack_change_digest(
        visit->db, queue_lock(visit->db, json_get_string(visit->thread, "run")));
    return g_str_equal(now, digest);
}

static void press(const Visit *visit, const char *button, const char *value, GError **error)
{
    bool approves = g_str_equal(button, SLACK_APPROVE);
    if (!check_member(visit, error))
        return;
    if (!visit->thread)
        error_set(error, "this thread is followed no more; a mention starts a new one");
    else if (g_str_equal(button, SLACK_STOP))
        act(visit, "stop_thread", "thread", NULL, NULL, error);
    else if (g_str_equal(button, SLACK_PUBLISH) && is_threads_change(visit, value))
        act(visit, "publish", "run", NULL, NULL, error);
    else if ((approves || g_str_equal(button, SLACK_DENY)) && is_threads_approval(visit, value))
        act(visit, "decide", "approval", value, json_pack("{s:b}", "approved", approves), error);
    else
        error_set(error, "that button is out of date");
}

json_t *slack_take_action(Call *call, GError **error)
{
    const json_t *app = slack_authenticate(call, error);
    if (!app)
        return NULL;
    const json_t *payload = db_keep(call->db, slack_read_form(span_of_string(call->raw))),
                 *user = json_object_get(payload, "user"),
                 *action = json_array_get(json_object_get(payload, "actions"), 0);
    const char *team = json_get_string(app, "team_id"), *button = word_of(action, "action_id"),
               *value = word_of(action, "value"), *ts = json_get_string(action, "action_ts");
    if (!json_is_object(payload))
        return refuse(error, 400, "an action is a form whose payload is a JSON object");
    if (!json_member_is(payload, "type", "block_actions"))
        return answer("ignored", "it is no press of a button");
    if (!json_member_is(json_object_get(payload, "team"), "id", team) ||
        !json_member_is(user, "team_id", team))
        return answer("ignored", "it is from another team");
    g_auto(Visit) visit = {call->server,
                           call->db,
                           json_get_string(app, "workspace"),
                           json_get_string(json_object_get(payload, "channel"), "id"),
                           json_get_string(user, "id"),
                           json_get_string(json_object_get(payload, "message"), "thread_ts")};
    if (!button || !value || !slack_is_ts(ts) || !slack_is_id(visit.place) ||
        !slack_is_id(visit.user) || !slack_is_ts(visit.thread_ts))
        return refuse(error, 400, "a press has a button, a user and a message in a thread");
    submit_lock(call->db, visit.workspace);
    look_up(&visit, visit.thread_ts);
    if (!visit.binding)
        return answer("ignored", "its channel is not bound");
    if (!is_new(&visit, g_strjoin(" ", "press", visit.user, ts, NULL)))
        return answer("duplicate", NULL);
    g_autoptr(GError) refusal = NULL;
    press(&visit, button, value, &refusal);
    return conclude(&visit, refusal);
}
