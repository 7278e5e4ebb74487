/* A run's events, as if it ran here. */
#include "base/fd.h"
#include "base/text.h"
#include "model/command_status.h"
#include "model/exit_codes.h"
#include "model/queue_status.h"
#include "remote/remote.h"
#include "term/print.h"

#include <signal.h>

enum {
    RETRY_US = G_USEC_PER_SEC / 2,
    RETRIES = 120,
    QUIET_US = 3 * G_USEC_PER_SEC,
    BLOCKED_MAX = 5,
    EVENT_BYTES_MAX = 8 << 20,
    HELD_BYTES_MAX = 64 * 1024,
};

typedef struct {
    Session *session;
    const char *run;
    json_int_t command; /* 0 for the whole run */
    json_int_t seen;
    GString *unread;
    /* For a log, by descriptor: the line that has not ended. NULL if output passes as it is. */
    GString *held[STDERR_FILENO + 1];
    json_t *end; /* of the command */
    unsigned blocked;
    sigset_t interrupts;
    bool is_interrupted;
    bool is_unread; /* as after `| head` */
    bool has_started;
    gint64 began_us;
} Follower;

/* By whole lines, since a piece may end inside a character or a colour's code. */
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

static bool print_output(const Follower *follower, const char *type, const json_t *data)
{
    int fd =
        g_str_equal(type, "stdout") && !follower->session->json ? STDOUT_FILENO : STDERR_FILENO;
    gsize len = 0;
    g_autofree guchar *decoded = g_base64_decode(json_get_text(data, "base64"), &len);
    Span bytes = len ? (Span){(char *)decoded, len} : span_of(json_get_text(data, "text"));
    return follower->held[fd] ? print_safely(fd, follower->held[fd], bytes, false)
                              : fd_write_all(fd, bytes, NULL);
}

static void take_event(Follower *follower, const char *type, json_t *data)
{
    bool is_ours = !follower->command || json_get_integer(data, "command") == follower->command;
    const json_t *decisions = json_object_get(data, "decisions");
    follower->has_started |= queue_status_of(data) != QUEUE_QUEUED && !g_str_equal(type, "message");
    if (g_str_has_prefix(type, "std") && is_ours)
        follower->is_unread |= !print_output(follower, type, data);
    else if (g_str_equal(type, "notice"))
        term_say("%s", json_get_text(data, "text"));
    else if (g_str_equal(type, "approval") && !json_get_string(data, "outcome"))
        term_say("the run waits for an approval; to see it: postern --server %s approve",
                 client_url(follower->session->client));
    else if (g_str_equal(type, "status") && json_get_string(data, "reason") &&
             (queue_status_of(data) == QUEUE_QUEUED || follower->command))
        term_say("%s: %s",
                 queue_status_of(data) == QUEUE_QUEUED ? "it will be tried again"
                                                       : "the thread has ended for now",
                 json_get_string(data, "reason"));
    else if (g_str_equal(type, "command") && follower->command &&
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
        term_say("%s waits for its turn, or for a worker", follower->run);
    }
    follower->is_interrupted |=
        follower->is_unread || sigtimedwait(&follower->interrupts, NULL, &(struct timespec){0}) > 0;
    return !follower->is_interrupted;
}

static bool cancel(Follower *follower, GError **error)
{
    client_watch(follower->session->client, (Meanwhile){0});
    sigprocmask(SIG_UNBLOCK, &follower->interrupts, NULL);
    follower->is_interrupted = false;
    /* Whoever only watches leaves it running. */
    if (g_str_equal(follower->session->method, "GET"))
        return fail(error, "run %s goes on", follower->run);
    g_autofree char *path = follower->command ? g_strdup_printf("/threads/%s/exec/%lld/cancel",
                                                                follower->run, follower->command)
                                              : g_strdup_printf("/runs/%s/cancel", follower->run);
    g_autoptr(json_t) reply = session_call(follower->session, "POST", path, NULL, error);
    return reply != NULL;
}

static bool follow(Follower *follower, GError **error)
{
    g_autoptr(GString) unread = follower->unread = g_string_new(NULL);
    follower->began_us = g_get_monotonic_time();
    sigemptyset(&follower->interrupts);
    sigaddset(&follower->interrupts, SIGINT);
    sigaddset(&follower->interrupts, SIGTERM);
    sigprocmask(SIG_BLOCK, &follower->interrupts, NULL);
    client_watch(follower->session->client, (Meanwhile){is_uninterrupted, follower});
    for (unsigned failures = 0;; g_string_truncate(unread, 0)) {
        json_int_t before = follower->seen;
        gint64 began_us = g_get_monotonic_time();
        g_autofree char *path =
            g_strdup_printf("/runs/%s/events?after=%lld", follower->run, before);
        g_autoptr(GError) cause = NULL;
        if (client_read(follower->session->client, path, take_piece, follower, &cause))
            break;
        failures =
            follower->seen > before || g_get_monotonic_time() - began_us > 60L * G_USEC_PER_SEC
                ? 0
                : failures + 1;
        if (!client_is_transient(cause) || failures == RETRIES)
            return fail(error, "run %s goes on, unwatched: %s", follower->run, cause->message);
        if (is_uninterrupted(follower))
            g_usleep(RETRY_US);
        else if (!cancel(follower, error))
            return false;
    }
    client_watch(follower->session->client, (Meanwhile){0});
    return unread->len <= EVENT_BYTES_MAX ||
           fail(error, "run %s goes on, unwatched: an event is over %d MiB", follower->run,
                EVENT_BYTES_MAX >> 20);
}

static int conclude_run(Session *session, const char *id, GError **error)
{
    g_autofree char *path = g_strconcat("/runs/", id, NULL);
    g_autoptr(json_t) ended = session_call(session, "GET", path, NULL, error);
    if (!ended)
        return -1;
    show_summary(session, stderr, ended, false);
    if (session->json)
        term_print_json(ended);
    return queue_status_of(ended) == QUEUE_FINISHED    ? (int)json_get_integer(ended, "exit_code")
           : queue_status_of(ended) == QUEUE_CANCELLED ? 128 + SIGKILL
                                                       : EXIT_FAILED;
}

int follow_run(Session *session, json_t *run, GError **error)
{
    if (json_object_get(session->own, "detach")) {
        show_reply(session, run, "id");
        return 0;
    }
    const char *id = json_get_text(run, "id");
    return follow(&(Follower){session, id}, error) ? conclude_run(session, id, error) : -1;
}

int follow_log(Session *session, json_t *run, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL), err = g_string_new(NULL);
    Follower follower = {session, json_get_text(run, "id"),
                         .held = {[STDOUT_FILENO] = out, [STDERR_FILENO] = err}};
    bool has_ended = follow(&follower, error);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        print_safely(fd, follower.held[fd], span_of(""), true);
    return has_ended ? conclude_run(session, follower.run, error) : -1;
}

int follow_command(Session *session, json_t *command, GError **error)
{
    Follower follower = {session, json_get_string(session->own, "run"),
                         json_get_integer(command, "number"),
                         json_get_integer(command, "after_event")};
    bool has_ended = follow(&follower, error);
    g_autoptr(json_t) end = follower.end;
    /* A handoff has printed its thread, and stdout takes one value. */
    if (end && session->json && session->verb->finish == follow_command)
        term_print_json(end);
    if (command_status_of(end) == COMMAND_FINISHED)
        return (int)json_get_integer(end, "exit_code");
    if (has_ended)
        error_set(error, "the command was %s", json_get_string(end, "status") ?: "lost");
    return -1;
}
