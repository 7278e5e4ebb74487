/* `postern handoff` moves a conversation that the user had with an agent on this machine to a new
 * thread on a server. It reads the agent's transcript, searches the messages for secrets, makes
 * sure that the repository's origin has the code, and then starts the thread. Nothing is pushed or
 * sent until every check that can be made has passed. */
#include "base/text.h"
#include "handoff/code.h"
#include "handoff/secret_scan.h"
#include "handoff/sessions.h"
#include "policy/forge/remote.h"
#include "remote/remote.h"
#include "term/findings.h"
#include "term/print.h"

enum {
    EXIT_REFUSED = 1,
    LEAKS_SHOWN = 20,
};

typedef struct {
    Invocation *invocation;
    const char *prompt; /* a new message for the thread's agent, or NULL */
    bool is_dry;
    bool is_refused; /* a check said no, as opposed to something failing */
} Handoff;

static const char *option(const Handoff *handoff, const char *name)
{
    return json_get_string(handoff->invocation->local_args, name);
}

static bool has_switch(const Handoff *handoff, const char *name)
{
    return json_object_get(handoff->invocation->local_args, name);
}

static void say_skipped_transcript(const GError *cause)
{
    term_say("skipped the transcript %s", cause->message);
}

static void say_chosen_session(const LocalSession *local)
{
    guint count = local->conversation->len;
    term_say("took %s's session %.64s, with %u message%s\nfrom %s", local->head.format->title,
             local->head.session, count, text_plural(count), local->path);
    if (local->is_elsewhere)
        term_say("the conversation was held in %.1000s, but the thread gets this repository's code",
                 local->head.cwd);
    if (local->lacks_start)
        term_say("the transcript lacks the start of the conversation");
}

static GArray *find_leaks(const GPtrArray *conversation, GError **error)
{
    g_autofree char *token = g_strstrip(g_strdup(g_getenv("POSTERN_TOKEN") ?: ""));
    return conversation_find_secrets(conversation, token, error);
}

static bool check_prompt(Handoff *handoff, GError **error)
{
    if (!handoff->prompt)
        return true;
    g_autoptr(GPtrArray) alone = conversation_new();
    conversation_add(alone, SPEAKER_USER, handoff->prompt);
    if (alone->len == 0)
        return fail(error,
                    "the message for the agent is empty; write one, or leave the argument out");
    g_autoptr(GArray) leaks = find_leaks(alone, error);
    handoff->is_refused = leaks && leaks->len > 0;
    return handoff->is_refused ? fail(error, "your new message holds %s; nothing was sent",
                                      g_array_index(leaks, Leak, 0).what)
                               : leaks != NULL;
}

/* Refuses a conversation that holds a secret. With `omits`, each such message is replaced with a
 * note instead, and the result is searched again. */
static bool check_messages(Handoff *handoff, GPtrArray *conversation, bool omits, GError **error)
{
    g_autoptr(GArray) leaks = find_leaks(conversation, error);
    if (!leaks || leaks->len == 0)
        return leaks != NULL;
    for (guint i = 0; i < leaks->len; i++) {
        const Leak *leak = &g_array_index(leaks, Leak, i);
        Message *message = conversation->pdata[leak->message];
        if (i < LEAKS_SHOWN)
            term_say("message %u (%s), line %zu, holds %s%s", leak->message + 1,
                     message_role(message), leak->line, leak->what,
                     omits ? "; it is left out" : "");
        if (omits)
            g_string_assign(message->text, "[this message held a secret, and is left out]");
    }
    if (leaks->len > LEAKS_SHOWN)
        term_say("and %u more secrets were found", leaks->len - LEAKS_SHOWN);
    if (omits)
        return check_messages(handoff, conversation, false, error);
    handoff->is_refused = true;
    return fail(error, "nothing was sent, because the conversation holds secrets; add "
                       "--omit-secrets to leave out the messages that have them");
}

static bool add_conversation(Handoff *handoff, const Repository *repository, GError **error)
{
    SessionQuery query = {repository->root, option(handoff, "agent"), option(handoff, "session"),
                          option(handoff, "transcript"), say_skipped_transcript};
    g_auto(LocalSession) local = {0};
    if (!session_find(&query, &local, error))
        return false;
    say_chosen_session(&local);
    if (!check_messages(handoff, local.conversation, has_switch(handoff, "omit_secrets"), error))
        return false;
    unsigned shortened = 0;
    json_t *messages = conversation_fit(local.conversation, &shortened);
    if (json_array_size(messages) < local.conversation->len)
        term_say("a thread has room for only the newest %zu messages", json_array_size(messages));
    if (shortened)
        term_say("the middle of %u very long message%s is left out", shortened,
                 text_plural(shortened));
    json_object_update_missing_new(
        handoff->invocation->body,
        json_pack("{s:s, s:o}", "agent", local.head.format->agent, "messages", messages));
    return true;
}

static bool add_repository(const Handoff *handoff, const Repository *repository, GError **error)
{
    if (!repository->origin)
        return fail(
            error, "this repository has no remote named origin, so a server cannot fetch its code");
    g_autoptr(Remote) remote = remote_parse(repository->origin, NULL, error);
    return remote && json_object_set_new(handoff->invocation->body, "repository",
                                         json_string(remote->path)) == 0;
}

static bool check_server(const Handoff *handoff, GError **error)
{
    Invocation *invocation = handoff->invocation;
    g_autoptr(json_t) me = invocation_call(invocation, "GET", "/me", NULL, error);
    const json_t *actions = json_object_get(me, "actions");
    if (!json_has_string(actions, "run:write"))
        return me && fail(error, "to start a thread, the token needs run:write");
    if (!json_has_string(actions, "project:read"))
        return !has_switch(handoff, "autopush") ||
               fail(error, "--autopush first asks whether the server has the repository; for that, "
                           "the token needs project:read");
    const char *name = json_get_string(invocation->body, "repository");
    g_autofree char *escaped = g_uri_escape_string(name, "/", FALSE),
                    *path = g_strconcat("/repositories/", escaped, NULL);
    g_autoptr(json_t) found = invocation_call(invocation, "GET", path, NULL, error);
    if (!found)
        return fail_prefix(error, "%s: ", name);
    return json_member_is(found, "status", "active") ||
           fail(error, "the server cannot use %s, because its GitHub App installation is %s", name,
                json_get_string(found, "status") ?: "not active");
}

static bool push(Handoff *handoff, Code *code, GError **error)
{
    if (!code_push(code, handoff->is_dry, error)) {
        findings_print(stderr, code->refusal, 2);
        handoff->is_refused = code->refusal || (*error)->code == ERROR_CONFLICT;
        return handoff->is_refused ? fail_prefix(error, "nothing was pushed or sent: ") : false;
    }
    term_say("%s %s to the branch %s of origin; your local repository stays as it is",
             handoff->is_dry ? "would push" : "pushed",
             g_str_equal(code->tip, code->head) ? "HEAD" : "HEAD and your uncommitted work",
             code->branch);
    return true;
}

static bool add_code(Handoff *handoff, const Repository *repository, GError **error)
{
    g_auto(Code) code = {repository, option(handoff, "config")};
    if (!code_survey(&code, error))
        return false;
    if (code.needs_push && !has_switch(handoff, "autopush")) {
        handoff->is_refused = true;
        return fail(error,
                    "%s, and a thread starts from the remote\n"
                    "%s yourself, or add --autopush, which pushes to %s through the gate",
                    code.is_dirty ? "you have uncommitted work" : "no branch of origin is at HEAD",
                    code.is_dirty ? "commit and push" : "push or pull", code.branch);
    }
    return (!code.needs_push || push(handoff, &code, error)) &&
           json_object_set_new(handoff->invocation->body, "ref", json_string(code.branch)) == 0;
}

static void print_part(const char *heading, const char *text)
{
    term_print(stdout, STYLE_BOLD, "--- %s", heading);
    term_end_line(stdout);
    term_print_bytes(stdout, STYLE_PLAIN, span_of(text));
    term_end_line(stdout);
}

static void print_request(const Handoff *handoff)
{
    g_autoptr(json_t) request = json_copy(handoff->invocation->body);
    if (handoff->invocation->json) {
        json_object_update_new(request, json_pack("{s:s*}", "prompt", handoff->prompt));
        term_print_json(request);
        return;
    }
    json_object_del(request, "messages");
    g_autofree char *rest = json_print(request, false);
    print_part("thread", rest);
    const json_t *messages = json_object_get(handoff->invocation->body, "messages");
    for (size_t i = 0; i < json_array_size(messages); i++)
        print_part(json_get_string(json_array_get(messages, i), "role"),
                   json_get_string(json_array_get(messages, i), "text"));
    if (handoff->prompt)
        print_part("prompt", handoff->prompt);
}

/* A dry run shows the messages even if the code is not ready. */
static bool prepare(Handoff *handoff, GError **error)
{
    g_autoptr(Repository) repository = repository_open(".", NULL);
    if (!repository)
        return fail(error, "run `postern handoff` in the work tree of the repository that the "
                           "conversation is about");
    if (!add_repository(handoff, repository, error) || !check_prompt(handoff, error) ||
        !add_conversation(handoff, repository, error) ||
        (!handoff->is_dry && !check_server(handoff, error)))
        return false;
    bool is_ready = add_code(handoff, repository, error);
    if (handoff->is_dry)
        print_request(handoff);
    return is_ready;
}

static int start_thread(const Handoff *handoff, GError **error)
{
    Invocation *invocation = handoff->invocation;
    g_autoptr(json_t) thread =
        invocation_call(invocation, "POST", "/threads", invocation->body, error);
    const char *id = json_get_string(thread, "id");
    if (!id && thread)
        error_set(
            error,
            "the server's reply has no thread id; check that --server names a Postern server");
    if (!id)
        return -1;
    show_reply(invocation, thread, "id");
    (void)fflush(stdout);
    term_say("the conversation is in thread %s, on the branch %s; to go on:\n"
             "postern --server %s thread say %s TEXT",
             id, json_get_string(invocation->body, "ref"), client_url(invocation->client), id);
    if (!handoff->prompt)
        return 0;
    g_autofree char *path = g_strconcat("/threads/", id, "/messages", NULL);
    g_autoptr(json_t) message = json_pack("{s:s}", "text", handoff->prompt),
                      command = invocation_call(invocation, "POST", path, message, error);
    json_object_set_new(invocation->local_args, "run", json_string(id));
    if (!command)
        return -1;
    return has_switch(handoff, "detach") ? 0 : follow_command(invocation, command, error);
}

int handoff_perform(Invocation *invocation, GError **error)
{
    Handoff handoff = {invocation};
    handoff.prompt = option(&handoff, "prompt");
    handoff.is_dry = has_switch(&handoff, "dry_run");
    if (!handoff.is_dry && !*invocation->url) {
        error_set(error, "a handoff goes to a server: set POSTERN_TOKEN, and add --server URL\n"
                         "`postern serve` starts one, and --dry-run shows what would be sent");
        return -1;
    }
    if (!handoff.is_dry && !invocation_connect(invocation, error))
        return -1;
    if (!prepare(&handoff, error))
        return handoff.is_refused ? EXIT_REFUSED : -1;
    return handoff.is_dry ? 0 : start_thread(&handoff, error);
}
