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

static void report_problem(Attempt *attempt, const char *what, const GError *cause)
{
    g_autofree char *text = g_strconcat(what, ": ", cause->message, NULL);
    if (!attempt_killed(attempt))
        report_add_event(attempt, REPORT_NOTICE, span_of(text));
}

/* Copies the agent's conversation history out of the sandbox into the checkpoint's "history" file
 * if `saves`, and otherwise from that file into the sandbox. */
static void transfer_history(Attempt *attempt, bool saves)
{
    g_autofree char *path = g_build_filename(attempt->dir, "history", NULL);
    bool is_wanted =
        attempt->supervisor.feed >= 0 && json_object_get(attempt->order->request, "agent");
    AUTO_CLOSE int fd =
        is_wanted ? open(path, (saves ? O_WRONLY | O_CREAT | O_TRUNC : O_RDONLY) | O_CLOEXEC, 0600)
                  : -1;
    g_autoptr(GError) error = NULL;
    if (fd >= 0)
        json_decref(watch_run_step(attempt, saves ? JOB_SAVE_HISTORY : JOB_LOAD_HISTORY,
                                   saves ? -1 : fd, saves ? fd : -1, &error));
    if (error)
        report_problem(attempt,
                       saves ? "the agent's history could not be saved"
                             : "the agent's history could not be restored",
                       error);
    if (error || !saves || fd < 0)
        unlink(path);
}

/* `step` is JOB_SETTLE or JOB_STOP. After a failure, the server keeps the previous checkpoint. */
static void make_checkpoint(Attempt *attempt, JobStep step)
{
    transfer_history(attempt, true);
    g_autoptr(GError) error = NULL;
    g_autoptr(Record) record = watch_run_step_for_record(attempt, step, -1, &error);
    if (record && !record->tip && record_verdict(record) != GATE_EMPTY)
        error_set(&error, "%s",
                  json_get_string(record->gate, "error") ?: "the gate could not finish");
    else if (record &&
             report_checkpoint(attempt, record, GIT_ARGS("pack", "patch", "history"), &error))
        codec_set_text(&attempt->order->stored_tip, record->tip);
    if (error)
        report_problem(
            attempt,
            "the thread's latest change could not be stored, so the server keeps the previous one",
            error);
}

static bool command_has_status(const Attempt *attempt, json_int_t number, CommandStatus status)
{
    const json_t *command = json_object_get(attempt->last_reply, "command");
    return json_get_integer(command, "number") == number && command_status_of(command) == status;
}

static json_t *describe_command(json_int_t number, CommandStatus status)
{
    return json_pack("{s:I, s:s}", "number", number, "status", command_status_name(status));
}

/* Runs one command to its end, and returns the "command" member that reports how it ended. */
static json_t *run_exec_step(Attempt *attempt, const json_t *command)
{
    json_int_t number = json_get_integer(command, "number");
    g_strfreev(attempt->order->command);
    attempt->order->command = json_to_strv(json_object_get(command, "command"));
    AUTO_CLOSE int in_fd = fd_from_bytes(span_of(json_get_text(command, "input")), NULL);
    bool is_cancelled = false;
    g_autoptr(GError) error = NULL;
    attempt->command = number;
    g_string_truncate(attempt->answer, 0);
    for (attempt_start_step(attempt, &attempt->step, JOB_EXEC, in_fd, -1, &error);
         attempt->step.feed >= 0; watch_once(attempt))
        if ((is_cancelled |= command_has_status(attempt, number, COMMAND_CANCELLING) ||
                             json_get_string(attempt->last_reply, "stop")))
            watch_kill_step(attempt);
    attempt->command = 0;
    g_autoptr(json_t) result = error ? NULL : step_result(&attempt->step, &error);
    if (result || attempt->step.status == 128 + SIGALRM)
        return json_pack("{s:I, s:s, s:I}", "number", number, "status",
                         command_status_name(COMMAND_FINISHED), "exit_code",
                         result ? json_get_integer(result, "exit_code") : EXIT_TIMED_OUT);
    if (!is_cancelled)
        report_problem(attempt, "the command ended with no exit status, and may have run in part",
                       error);
    return describe_command(number, is_cancelled ? COMMAND_CANCELLED : COMMAND_LOST);
}

/* Runs the thread's next command. The command is reported as finished only after the checkpoint is
 * stored, so a client that then reads the thread's change sees the command's work. */
static void run_next(Attempt *attempt)
{
    g_autoptr(json_t) command = json_incref(json_object_get(attempt->last_reply, "command"));
    json_int_t number = json_get_integer(command, "number");
    json_object_set_new(attempt->pending, "command", describe_command(number, COMMAND_RUNNING));
    if (!report_send(attempt) || !(command_has_status(attempt, number, COMMAND_RUNNING) ||
                                   command_has_status(attempt, number, COMMAND_CANCELLING)))
        return;
    json_t *end = run_exec_step(attempt, command);
    /* A cancelled or lost command is reported at once, so its client waits for no checkpoint. */
    bool has_finished = command_status_of(end) == COMMAND_FINISHED;
    if (!has_finished) {
        json_object_set(attempt->pending, "command", end);
        report_send(attempt);
    }
    make_checkpoint(attempt, JOB_SETTLE);
    if (json_get_integer(command, "is_message") && has_finished)
        watch_take_answer(attempt);
    json_object_set_new(attempt->pending, "command", end);
    report_send(attempt);
}

json_t *attempt_perform_thread(Attempt *attempt, GError **error)
{
    Step *supervisor = &attempt->supervisor;
    if (!attempt_start_step(attempt, supervisor, JOB_THREAD, -1, -1, error))
        return NULL;
    while (supervisor->feed >= 0 && !supervisor->is_ready)
        watch_once(attempt);
    if (!supervisor->is_ready)
        return step_result(supervisor, error);
    transfer_history(attempt, false);
    if (attempt->order->record)
        report_add_event(attempt, REPORT_NOTICE,
                         span_of("the thread has resumed in a new sandbox: its change is restored, "
                                 "but its processes and the files that git ignores are gone"));
    gint64 idle_us = attempt->order->idle_ms * 1000, used_us = g_get_monotonic_time();
    while (supervisor->feed >= 0 && !attempt_killed(attempt) &&
           !json_get_string(attempt->last_reply, "stop") &&
           !g_atomic_int_get(&attempt->worker->draining)) {
        if (command_status_of(json_object_get(attempt->last_reply, "command")) == COMMAND_QUEUED) {
            run_next(attempt);
            used_us = g_get_monotonic_time();
        } else if (g_get_monotonic_time() -
                           MAX(used_us, preview_tunnels_used_us(attempt->tunnels)) <
                       idle_us &&
                   !json_get_integer(attempt->last_reply, "yields")) {
            watch_once(attempt);
        } else {
            break;
        }
    }
    g_autoptr(GError) why = NULL;
    if (supervisor->feed < 0)
        step_result(supervisor, &why);
    make_checkpoint(attempt, JOB_STOP);
    if (attempt_killed(attempt)) {
        error_set(error, "the thread was stopped");
        return NULL;
    }
    return attempt_end_new(why ? ATTEMPT_RETRY : ATTEMPT_IDLE, why ? why->message : NULL);
}
