/* Prints the output and notices of a run on a server as they happen, as if the run were local.
 *
 * The server sends the run's events as a stream of server-sent events, each with a number. If the
 * connection breaks, the stream is opened again after the last number seen, so nothing is lost or
 * printed twice. The server ends the stream when the run ends; for a thread's command, reading
 * stops at the event that ends that command. SIGINT and SIGTERM are blocked and polled, so that the
 * first one can cancel the run on the server. */
#include "base/fd.h"
#include "base/names.h"
#include "base/text.h"
#include "model/command_status.h"
#include "model/exit_codes.h"
#include "model/queue_status.h"
#include "remote/remote.h"
#include "term/print.h"
#include "tty/output.h"

#include <signal.h>

enum {
    RETRY_US = G_USEC_PER_SEC / 2,
    RETRIES = 120,
    QUIET_US = 3 * G_USEC_PER_SEC,
    BLOCKED_MAX = 5,
    EVENT_BYTES_MAX = 8 << 20,
    HELD_BYTES_MAX = 64 * 1024,
};

/* The types of event that are told apart here. Network decisions are found by their member. */
typedef enum {
    EVENT_STDOUT,
    EVENT_STDERR,
    EVENT_NOTICE,
    EVENT_APPROVAL,
    EVENT_STATUS,
    EVENT_COMMAND,
    EVENT_MESSAGE,
} EventType;

static const char *const event_words[] = {
    [EVENT_STDOUT] = "stdout",     [EVENT_STDERR] = "stderr", [EVENT_NOTICE] = "notice",
    [EVENT_APPROVAL] = "approval", [EVENT_STATUS] = "status", [EVENT_COMMAND] = "command",
    [EVENT_MESSAGE] = "message",
};
static const Names event_names = NAMES_OF(event_words);

typedef struct {
    Invocation *invocation;
    const char *run;
    json_int_t command; /* the number of the thread's command to follow; 0 for the whole run */
    json_int_t seen;    /* the number of the last event */
    GString *unread;    /* received bytes that are not a whole event yet */
    /* By descriptor, the unfinished last line of output. NULL if output keeps its formatting. */
    GString *held[STDERR_FILENO + 1];
    TtyOutput outputs[STDERR_FILENO + 1]; /* by descriptor, for output that is not held */
    json_t *end;                          /* the event that ended the command, or NULL */
    unsigned blocked; /* how many of the run's requests were blocked or failed */
    sigset_t interrupts;
    bool is_interrupted;
    bool is_output_closed; /* writing the output failed, as after `| head` */
    bool has_started;
    gint64 began_us;
} Follower;

/* Prints whole lines only, since a piece may end inside a character or an escape sequence. */
static bool print_safely(int fd, GString *held, Span bytes, bool is_last)
{
    g_string_append_len(held, bytes.data, (gssize)bytes.len);
    const char *newline = memrchr(held->str, '\n', held->len);
    gssize len = newline ? newline + 1 - held->str : 0;
    if (is_last || held->len - (size_t)len > HELD_BYTES_MAX)
        len = (gssize)held->len;
    g_autoptr(GString) lines = g_string_new_len(held->str, len), safe = g_string_new(NULL);
    g_string_erase(held, 0, len);
    text_drop_formatting(lines);
    text_append_safe(safe, span_of_string(lines), TEXT_LINES);
    return fd_write_all(fd, span_of_string(safe), NULL);
}

static bool print_output(const Follower *follower, EventType type, const json_t *data)
{
    int fd = type == EVENT_STDOUT && !follower->invocation->json ? STDOUT_FILENO : STDERR_FILENO;
    gsize len = 0;
    g_autofree guchar *decoded = g_base64_decode(json_get_text(data, "base64"), &len);
    Span bytes = len ? (Span){(char *)decoded, len} : span_of(json_get_text(data, "text"));
    return follower->held[fd] ? print_safely(fd, follower->held[fd], bytes, false)
                              : tty_output_write(&follower->outputs[fd], bytes, NULL);
}

static void take_event(Follower *follower, const char *name, json_t *data)
{
    int type = names_find(&event_names, name);
    bool is_ours = !follower->command || json_get_integer(data, "command") == follower->command;
    const json_t *decisions = json_object_get(data, "decisions");
    follower->has_started |= queue_status_of(data) != QUEUE_QUEUED && type != EVENT_MESSAGE;
    if ((type == EVENT_STDOUT || type == EVENT_STDERR) && is_ours)
        follower->is_output_closed |= !print_output(follower, type, data);
    else if (type == EVENT_NOTICE)
        term_say("%s", json_get_text(data, "text"));
    else if (type == EVENT_APPROVAL && !json_get_string(data, "outcome"))
        term_say("the run waits for an approval; to see it: postern --server %s approve",
                 client_url(follower->invocation->client));
    else if (type == EVENT_STATUS && json_get_string(data, "reason") &&
             (queue_status_of(data) == QUEUE_QUEUED || follower->command))
        term_say("%s: %s",
                 queue_status_of(data) == QUEUE_QUEUED ? "the run will be tried again"
                                                       : "the thread's sandbox has stopped",
                 json_get_string(data, "reason"));
    else if (type == EVENT_COMMAND && follower->command &&
             json_get_integer(data, "number") == follower->command &&
             command_status_of(data) != COMMAND_RUNNING &&
             command_status_of(data) != COMMAND_CANCELLING)
        follower->end = follower->end ?: json_incref(data);
    for (size_t i = 0; i < json_array_size(decisions); i++) {
        const json_t *each = json_array_get(decisions, i);
        const char *host = json_get_string(each, "host"),
                   *message = json_get_string(each, "message");
        bool is_denied = json_member_is(each, "decision", "denied");
        if ((is_denied || json_member_is(each, "decision", "failed")) && message &&
            follower->blocked++ < BLOCKED_MAX)
            term_say("%s %s: %s", is_denied ? "blocked" : "failed", host ?: "a request", message);
    }
}

/* The server writes "id", "event" and one "data" line, in that order. */
static bool take_piece(void *state, Span piece)
{
    Follower *follower = state;
    GString *unread = g_string_append_len(follower->unread, piece.data, (gssize)piece.len);
    for (char *end; !follower->end && (end = strstr(unread->str, "\n\n"));
         g_string_erase(unread, 0, end + 2 - unread->str)) {
        *end = '\0';
        g_auto(GStrv) lines = g_strsplit(unread->str, "\n", 3);
        if (g_strv_length(lines) < 3 || !g_str_has_prefix(lines[0], "id: ") ||
            !g_str_has_prefix(lines[1], "event: ") || !g_str_has_prefix(lines[2], "data: "))
            continue;
        g_autoptr(json_t) data = json_parse(span_of(lines[2] + strlen("data: ")), NULL);
        follower->seen = g_ascii_strtoll(lines[0] + strlen("id: "), NULL, 10);
        take_event(follower, lines[1] + strlen("event: "), data);
    }
    return !follower->end && unread->len <= EVENT_BYTES_MAX;
}

static bool is_uninterrupted(void *state)
{
    Follower *follower = state;
    if (!follower->has_started && g_get_monotonic_time() - follower->began_us > QUIET_US) {
        follower->has_started = true;
        term_say("run %s is queued, and waits for its turn or for a free worker", follower->run);
    }
    follower->is_interrupted |=
        follower->is_output_closed ||
        sigtimedwait(&follower->interrupts, NULL, &(struct timespec){0}) > 0;
    return !follower->is_interrupted;
}

static bool cancel(Follower *follower, GError **error)
{
    client_watch(follower->invocation->client, (Meanwhile){0});
    sigprocmask(SIG_UNBLOCK, &follower->interrupts, NULL);
    follower->is_interrupted = false;
    /* After a GET, this invocation only watches the run and did not start it. */
    if (g_str_equal(follower->invocation->method, "GET"))
        return fail(error, "stopped following run %s, which goes on", follower->run);
    g_autofree char *path = follower->command ? g_strdup_printf("/threads/%s/exec/%lld/cancel",
                                                                follower->run, follower->command)
                                              : g_strdup_printf("/runs/%s/cancel", follower->run);
    g_autoptr(json_t) reply = invocation_call(follower->invocation, "POST", path, NULL, error);
    return reply != NULL;
}

static bool read_events(Follower *follower, GError **error)
{
    g_autoptr(GString) unread = follower->unread = g_string_new(NULL);
    follower->began_us = g_get_monotonic_time();
    sigemptyset(&follower->interrupts);
    sigaddset(&follower->interrupts, SIGINT);
    sigaddset(&follower->interrupts, SIGTERM);
    sigprocmask(SIG_BLOCK, &follower->interrupts, NULL);
    client_watch(follower->invocation->client, (Meanwhile){is_uninterrupted, follower});
    for (unsigned failures = 0;; g_string_truncate(unread, 0)) {
        json_int_t before = follower->seen;
        gint64 began_us = g_get_monotonic_time();
        g_autofree char *path =
            g_strdup_printf("/runs/%s/events?after=%lld", follower->run, before);
        g_autoptr(GError) cause = NULL;
        if (client_read(follower->invocation->client, path, take_piece, follower, &cause))
            break;
        failures =
            follower->seen > before || g_get_monotonic_time() - began_us > 60L * G_USEC_PER_SEC
                ? 0
                : failures + 1;
        if (!client_is_transient(cause) || failures == RETRIES)
            return fail(error, "cannot follow run %s any longer, but it goes on: %s", follower->run,
                        cause->message);
        if (is_uninterrupted(follower))
            g_usleep(RETRY_US);
        else if (!cancel(follower, error))
            return false;
    }
    client_watch(follower->invocation->client, (Meanwhile){0});
    return unread->len <= EVENT_BYTES_MAX ||
           fail(error, "cannot follow run %s any longer, but it goes on: an event is over %d MiB",
                follower->run, EVENT_BYTES_MAX >> 20);
}

static bool follow(Follower *follower, GError **error)
{
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        follower->outputs[fd] = tty_output_open(fd, false);
    bool has_ended = read_events(follower, error);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        tty_output_close(&follower->outputs[fd]);
    return has_ended;
}

static int conclude_run(Invocation *invocation, const char *id, GError **error)
{
    g_autofree char *path = g_strconcat("/runs/", id, NULL);
    g_autoptr(json_t) ended = invocation_call(invocation, "GET", path, NULL, error);
    if (!ended)
        return -1;
    show_summary(invocation, stderr, ended, false);
    if (invocation->json)
        term_print_json(ended);
    return queue_status_of(ended) == QUEUE_FINISHED    ? (int)json_get_integer(ended, "exit_code")
           : queue_status_of(ended) == QUEUE_CANCELLED ? 128 + SIGKILL
                                                       : EXIT_FAILED;
}

int follow_run(Invocation *invocation, json_t *run, GError **error)
{
    if (json_object_get(invocation->local_args, "detach")) {
        show_reply(invocation, run, "id");
        return 0;
    }
    const char *id = json_get_text(run, "id");
    return follow(&(Follower){invocation, id}, error) ? conclude_run(invocation, id, error) : -1;
}

int follow_log(Invocation *invocation, json_t *run, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL), err = g_string_new(NULL);
    Follower follower = {invocation, json_get_text(run, "id"),
                         .held = {[STDOUT_FILENO] = out, [STDERR_FILENO] = err}};
    bool has_ended = follow(&follower, error);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        print_safely(fd, follower.held[fd], span_of(""), true);
    return has_ended ? conclude_run(invocation, follower.run, error) : -1;
}

int follow_command(Invocation *invocation, json_t *command, GError **error)
{
    Follower follower = {invocation, json_get_string(invocation->local_args, "run"),
                         json_get_integer(command, "number"),
                         json_get_integer(command, "after_event")};
    bool has_ended = follow(&follower, error);
    g_autoptr(json_t) end = follower.end;
    /* A handoff has already printed its thread, and --json prints only one value. */
    if (end && invocation->json && invocation->verb->finish == follow_command)
        term_print_json(end);
    if (command_status_of(end) == COMMAND_FINISHED)
        return (int)json_get_integer(end, "exit_code");
    if (has_ended)
        error_set(error, "the command was %s, so it has no exit status",
                  json_get_string(end, "status") ?: "lost");
    return -1;
}
