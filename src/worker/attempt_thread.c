/* A thread: awake until it has been idle for a while, with a checkpoint after each command. */
#include "worker/attempt_thread.h"

#include "base/fd.h"
#include "base/git.h"
#include "model/command_status.h"
#include "model/exit_codes.h"
#include "model/record_facts.h"
#include "worker/report.h"
#include "worker/watch.h"

#include <fcntl.h>
#include <signal.h>

static void tell(Attempt *attempt, const char *what, const GError *cause)
{
    g_autofree char *text = g_strconcat(what, ": ", cause->message, NULL);
    if (!attempt_killed(attempt))
        report_add_event(attempt, "notice", span_of(text));
}

static void move_history(Attempt *attempt, bool saves)
{
    g_autofree char *path = g_build_filename(attempt->dir, "history", NULL);
    bool is_wanted = attempt->host.feed >= 0 && json_object_get(attempt->order->request, "agent");
    AUTO_CLOSE int fd =
        is_wanted ? open(path, (saves ? O_WRONLY | O_CREAT | O_TRUNC : O_RDONLY) | O_CLOEXEC, 0600)
                  : -1;
    g_autoptr(GError) error = NULL;
    if (fd >= 0)
        json_decref(attempt_step(attempt, saves ? "save_history" : "load_history", saves ? -1 : fd,
                                 saves ? fd : -1, &error));
    if (error)
        tell(attempt,
             saves ? "the agent's history could not be kept"
                   : "the agent's history could not be restored",
             error);
    if (error || !saves || fd < 0)
        unlink(path);
}

/* If it fails, the last one stands. */
static void make_checkpoint(Attempt *attempt, const char *step)
{
    move_history(attempt, true);
    g_autoptr(GError) error = NULL;
    g_autoptr(Record) record = attempt_step_for_record(attempt, step, -1, &error);
    if (record && !record->tip && record_verdict(record) != GATE_EMPTY)
        error_set(&error, "%s",
                  json_get_string(record->gate, "error") ?: "the gate could not finish");
    else if (record &&
             report_checkpoint(attempt, record, GIT_ARGS("pack", "patch", "history"), &error))
        codec_set_text(&attempt->order->stored_tip, record->tip);
    if (error)
        tell(attempt, "the thread's change could not be kept, and an earlier one stands", error);
}

static bool is_next(const Attempt *attempt, json_int_t number, CommandStatus status)
{
    const json_t *command = json_object_get(attempt->news, "command");
    return json_get_integer(command, "number") == number && command_status_of(command) == status;
}

static json_t *describe_command(json_int_t number, CommandStatus status)
{
    return json_pack("{s:I, s:s}", "number", number, "status", command_status_name(status));
}

static json_t *attend(Attempt *attempt, const json_t *command)
{
    json_int_t number = json_get_integer(command, "number");
    g_strfreev(attempt->order->command);
    attempt->order->command = json_to_strv(json_object_get(command, "command"));
    AUTO_CLOSE int in_fd = fd_from_bytes(span_of(json_get_text(command, "input")), NULL);
    bool is_cancelled = false;
    g_autoptr(GError) error = NULL;
    attempt->command = number;
    g_string_truncate(attempt->answer, 0);
    for (attempt_start(attempt, &attempt->step, "exec", in_fd, -1, &error); attempt->step.feed >= 0;
         watch_once(attempt))
        if ((is_cancelled |= is_next(attempt, number, COMMAND_CANCELLING) ||
                             json_get_string(attempt->news, "stop")))
            watch_kill_step(attempt);
    attempt->command = 0;
    g_autoptr(json_t) result = error ? NULL : step_result(&attempt->step, &error);
    if (result || attempt->step.status == 128 + SIGALRM)
        return json_pack("{s:I, s:s, s:I}", "number", number, "status",
                         command_status_name(COMMAND_FINISHED), "exit_code",
                         result ? json_get_integer(result, "exit_code") : EXIT_TIMED_OUT);
    if (!is_cancelled)
        tell(attempt, "the command was lost", error);
    return describe_command(number, is_cancelled ? COMMAND_CANCELLED : COMMAND_LOST);
}

/* It is said to have ended only once its work is stored, so that the change that is read next has
 * it. */
static void run_next(Attempt *attempt)
{
    g_autoptr(json_t) command = json_incref(json_object_get(attempt->news, "command"));
    json_int_t number = json_get_integer(command, "number");
    json_object_set_new(attempt->pending, "command", describe_command(number, COMMAND_RUNNING));
    if (!report_send(attempt) || !(is_next(attempt, number, COMMAND_RUNNING) ||
                                   is_next(attempt, number, COMMAND_CANCELLING)))
        return;
    json_t *end = attend(attempt, command);
    /* Whoever cancels it does not wait for that. */
    bool has_finished = command_status_of(end) == COMMAND_FINISHED;
    if (!has_finished) {
        json_object_set(attempt->pending, "command", end);
        report_send(attempt);
    }
    make_checkpoint(attempt, "settle");
    if (json_get_integer(command, "is_message") && has_finished)
        watch_take_answer(attempt);
    json_object_set_new(attempt->pending, "command", end);
    report_send(attempt);
}

json_t *conduct_thread(Attempt *attempt, GError **error)
{
    Step *host = &attempt->host;
    if (!attempt_start(attempt, host, "thread", -1, -1, error))
        return NULL;
    while (host->feed >= 0 && !host->is_ready)
        watch_once(attempt);
    if (!host->is_ready)
        return step_result(host, error);
    move_history(attempt, false);
    if (attempt->order->record)
        report_add_event(attempt, "notice",
                         span_of("the thread has woken with its change, and without its processes "
                                 "and ignored files"));
    gint64 idle_us = attempt->order->idle_ms * 1000, used_us = g_get_monotonic_time();
    while (host->feed >= 0 && !attempt_killed(attempt) && !json_get_string(attempt->news, "stop") &&
           !g_atomic_int_get(&attempt->worker->draining)) {
        if (command_status_of(json_object_get(attempt->news, "command")) == COMMAND_QUEUED) {
            run_next(attempt);
            used_us = g_get_monotonic_time();
        } else if (g_get_monotonic_time() - MAX(used_us, conduits_used_us(attempt->conduits)) <
                       idle_us &&
                   !json_get_integer(attempt->news, "yields")) {
            watch_once(attempt);
        } else {
            break;
        }
    }
    g_autoptr(GError) why = NULL;
    if (host->feed < 0)
        step_result(host, &why);
    make_checkpoint(attempt, "stop");
    if (attempt_killed(attempt)) {
        error_set(error, "it was stopped");
        return NULL;
    }
    return attempt_end(why ? ATTEMPT_RETRY : ATTEMPT_IDLE, why ? why->message : NULL);
}
