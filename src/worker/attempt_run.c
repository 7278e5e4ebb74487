#include "worker/attempt_run.h"

#include "base/fd.h"
#include "base/git.h"
#include "model/exit_codes.h"
#include "model/record_facts.h"
#include "worker/job_protocol.h"
#include "worker/redact.h"
#include "worker/report.h"
#include "worker/watch.h"

static json_t *finished(json_int_t exit_code, const char *reason)
{
    json_t *end = attempt_end_new(ATTEMPT_FINISHED, reason);
    json_object_set_new(end, "exit_code", json_integer(exit_code));
    return end;
}

static bool run_command(Attempt *attempt, GError **error)
{
    const char *prompt = json_get_string(attempt->order->request, "prompt");
    const char *input = prompt ?: json_get_string(attempt->order->request, "input");
    AUTO_CLOSE int in_fd = input ? fd_from_bytes(span_of(input), NULL) : -1;
    Record *record = attempt->order->record =
        watch_run_step_for_record(attempt, JOB_RUN, in_fd, error);
    if (!record)
        return false;
    /* `limits` is set once the sandbox is built. A failure before that comes from the request or
     * the repository, so another attempt would fail too. */
    if (record_status_is(record, STATUS_FAILED)) {
        g_set_error_literal(error, POSTERN_ERROR, record->limits ? ERROR_TRY_AGAIN : 0,
                            record->error ?: "");
        return false;
    }
    if (prompt)
        codec_set_text(&attempt->order->answer, json_string_value(watch_take_answer(attempt)));
    return report_checkpoint(attempt, record, GIT_ARGS("pack", "patch"), error);
}

json_t *attempt_perform_run(Attempt *attempt, GError **error)
{
    if (!attempt->order->record && !run_command(attempt, error))
        return NULL;
    const Record *record = attempt->order->record;
    /* A member who asks to publish an earlier run wants that whatever its exit code was. */
    json_int_t exit_code = attempt->order->kind == KIND_PUBLISH ? 0 : record->exit_code;
    bool has_succeeded =
        exit_code == 0 || (exit_code == EXIT_REFUSED && record->command_exit_code == 0);
    if (!json_object_get(attempt->order->request, "publish"))
        return finished(exit_code, NULL);
    if (!has_succeeded)
        return finished(exit_code, "the command failed, so its change is kept and not published");
    g_free(attempt->state);
    g_free(attempt->run);
    attempt->state = g_build_filename(attempt->dir, JOB_PUBLISHING, NULL);
    attempt->run = g_strdup(record->id);
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) result = watch_run_step(attempt, JOB_PUBLISH, -1, -1, &cause);
    if (result)
        return json_object_get(result, "published")
                   ? finished(0, NULL)
                   : finished(exit_code, exit_code
                                             ? "the gate refused the change, so it is not published"
                                             : "the run made no change, so nothing is published");
    if (cause->code == ERROR_REFUSED)
        return finished(EXIT_REFUSED, cause->message);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

json_t *attempt_perform_review(Attempt *attempt, GError **error)
{
    g_autoptr(json_t) result = watch_run_step(attempt, JOB_REVIEW, -1, -1, error);
    json_t *review = json_object_get(result, "review");
    if (!review)
        return NULL;
    g_autoptr(Record) record = json_object_get(result, "record")
                                   ? record_from_json(json_object_get(result, "record"), NULL)
                                   : NULL;
    if (record)
        json_object_set_new(attempt->pending, "record", redact_record(attempt->order, record));
    json_t *end = finished(
        0,
        json_member_is(review, "outcome", "head_moved")
            ? "the pull request's head has moved to another commit, so this review was not posted"
            : json_get_string(review, "skipped"));
    json_object_set(end, "review", review);
    return end;
}
