/* The API's handlers for a thread's commands and messages, which are queued and then run one at
 * a time, in order. */
#include "policy/agents/preset.h"
#include "server/http/router.h"
#include "server/runs/events.h"
#include "server/runs/messages.h"
#include "server/runs/queue.h"
#include "server/runs/submit.h"

enum {
    QUEUED_MAX = 100,
    SHOWN_BYTES_MAX = 1 << 20,
};

static json_t *present(const json_t *command)
{
    return call_pick(command, "number command status exit_code after_event");
}

/* Locks the thread and checks the caller's permissions again, since its creator may have lost a
 * grant, or may be using a narrower token. */
static json_t *lock_to_continue(Call *call, GError **error)
{
    submit_lock(call->db, call->actor.team);
    json_t *run = queue_lock(call->db, json_get_string(call->run, "id"));
    if (!run || json_object_get(run, "ended") || json_get_string(run, "stop"))
        return refuse(error, 409, "the thread has been stopped; start a new one");
    if (!permissions_token_covers(call->actor.permissions.token, json_object_get(run, "token")))
        return refuse(error, 403,
                      "the thread was started with a token that has more grants than this one; "
                      "continue it with a token that has those grants");
    Submission again = {KIND_THREAD, &call->actor,
                        .request = db_keep(call->db, call_pick(json_object_get(run, "request"),
                                                               "agent profile channel"))};
    const char *name = json_get_string(run, "repository");
    if (name && !(again.repository = call_find_repository(call, name, error)))
        return NULL;
    if (name && !json_member_is(again.repository, "status", "active"))
        return refuse(error, 409,
                      "the GitHub App's installation for the repository is %s; restore it on "
                      "GitHub, and try again",
                      json_get_string(again.repository, "status"));
    return submit_check(call->server, call->db, &again, error) ? run : NULL;
}

static json_t *enqueue(Call *call, json_t *run, const json_t *command, const char *input,
                       bool is_message, GError **error)
{
    Db *db = call->db;
    if (json_get_integer(
            db_row(db,
                   "SELECT count(*) AS queued FROM commands WHERE run = $1 AND status = 'queued'",
                   FIELD(run, "id")),
            "queued") >= QUEUED_MAX)
        return refuse(
            error, 429,
            "the thread has %d commands waiting, which is the limit; wait for some to finish",
            QUEUED_MAX);
    const json_t *row = db_row(db,
                               "INSERT INTO commands VALUES ($1, (SELECT coalesce(max(number), 0) "
                               "+ 1 FROM commands WHERE run = $1), "
                               "$2, $3, $4, 'queued', NULL, $5) RETURNING *",
                               FIELD(run, "id"), JSON(command), TEXT(input), NUMBER(is_message),
                               FIELD(run, "events"));
    if (queue_status_of(run) == QUEUE_IDLE) {
        db_rows(db, "UPDATE runs SET due = now_ms() WHERE id = $1", FIELD(run, "id"));
        queue_set_status(db, run, QUEUE_QUEUED, NULL);
    }
    queue_notify_worker(db, run);
    return present(row);
}

static json_t *exec(Call *call, GError **error)
{
    json_t *run = lock_to_continue(call, error);
    return run ? enqueue(call, run, json_object_get(call->body, "command"),
                         json_get_text(call->body, "input"), false, error)
               : NULL;
}

/* Until one message has succeeded, the agent may not have seen the imported conversation, so
 * that is sent along again. */
static char *make_input(Db *db, const json_t *run, const char *text, json_int_t *left_out)
{
    json_int_t past = json_get_integer(json_object_get(run, "request"), MESSAGES_PAST);
    return past && !db_row(db,
                           "SELECT number FROM commands WHERE run = $1 AND is_message = 1 AND "
                           "exit_code = 0 LIMIT 1",
                           FIELD(run, "id"))
               ? messages_with_history(db, json_get_string(run, "id"), past, text, left_out)
               : g_strdup(text);
}

static json_t *say(Call *call, GError **error)
{
    json_t *run = lock_to_continue(call, error);
    const char *agent = json_get_string(json_object_get(run, "request"), "agent");
    g_autoptr(Preset) preset = agent ? preset_named(call->server->config, agent, NULL) : NULL;
    const json_t *task = preset ? json_object_get(preset->spec, "task") : NULL;
    if (!task)
        return run ? refuse(error, 409,
                            "the thread has no agent that takes a message; use `thread exec`, or "
                            "start a thread with an agent")
                   : NULL;
    bool resumes = db_row(call->db,
                          "SELECT number FROM commands WHERE run = $1 AND is_message = 1 AND "
                          "(status IN ('queued', 'running') OR exit_code = 0) LIMIT 1",
                          FIELD(run, "id"));
    const char *text = json_get_string(call->body, "text");
    events_add_message(call->db, run, "user", text);
    json_int_t left_out = 0;
    g_autofree char *input = make_input(call->db, run, text, &left_out);
    json_t *command = enqueue(call, run,
                              json_object_get(task, resumes ? "resume" : "command")
                                  ?: json_object_get(task, "command"),
                              input, true, error);
    g_autofree char *notice = g_strdup_printf(
        "for length, the agent is not given the oldest %lld of the earlier messages", left_out);
    if (command && left_out)
        events_add_reported(call->db, run, "notice", 0, span_of(notice));
    return command;
}

static json_t *list_messages(Call *call, GError **error G_GNUC_UNUSED)
{
    return messages_page(call->db, json_get_string(call->run, "id"), call_query(call, "after"));
}

static json_t *find_command(Call *call, GError **error)
{
    return db_row(call->db, "SELECT * FROM commands WHERE run = $1 AND number = $2",
                  FIELD(call->run, "id"), NUMBER(call_number(call)))
               ?: refuse(error, 404, "there is no such command");
}

static json_t *read_stream(Call *call, const json_t *command, const char *type)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    const json_t *rows = NULL;
    for (json_int_t at = json_get_integer(command, "after_event");
         bytes->len < SHOWN_BYTES_MAX && (!rows || json_array_size(rows));) {
        rows = db_rows(call->db,
                       "SELECT seq, data FROM events WHERE run = $1 AND seq > $2 AND command = $3 "
                       "AND type = $4 ORDER BY seq LIMIT 16",
                       FIELD(call->run, "id"), NUMBER(at), FIELD(command, "number"), TEXT(type));
        for (size_t i = 0; i < json_array_size(rows); i++) {
            Span data = db_bytes(json_array_get(rows, i), "data");
            g_string_append_len(bytes, data.data, (gssize)data.len);
            at = json_get_integer(json_array_get(rows, i), "seq");
        }
    }
    g_autofree char *text = g_utf8_make_valid(bytes->str, (gssize)MIN(bytes->len, SHOWN_BYTES_MAX));
    return json_string(text);
}

static json_t *get_command(Call *call, GError **error)
{
    const json_t *command = find_command(call, error);
    json_t *shown = command ? present(command) : NULL;
    for (const char *const *type = (const char *const[]){"stdout", "stderr", NULL}; shown && *type;
         type++)
        json_object_set_new(shown, *type, read_stream(call, command, *type));
    return shown;
}

static json_t *cancel_command(Call *call, GError **error)
{
    json_t *run = queue_lock(call->db, json_get_string(call->run, "id"));
    const json_t *command = find_command(call, error);
    if (!command)
        return NULL;
    CommandStatus status = command_status_of(command);
    if (status == COMMAND_QUEUED || status == COMMAND_RUNNING)
        queue_set_command(call->db, run, command,
                          status == COMMAND_QUEUED ? COMMAND_CANCELLED : COMMAND_CANCELLING, NULL);
    queue_notify_worker(call->db, run);
    return present(find_command(call, NULL));
}

const NamedHandler api_threads[] = {{"exec", exec},
                                    {"say", say},
                                    {"list_messages", list_messages},
                                    {"get_command", get_command},
                                    {"cancel_command", cancel_command},
                                    {NULL}};
