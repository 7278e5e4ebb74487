/* A run and a review. A change is stored on the server before it is published, and an attempt that
 * finds one there only publishes it. So however often that is tried, it is the same commits. */
#include "base/fd.h"
#include "base/git.h"
#include "model/exit_codes.h"
#include "state/record.h"
#include "worker/job_protocol.h"
#include "worker/redact.h"
#include "worker/report.h"
#include "worker/watch.h"

static json_t *finished(json_int_t exit_code, const char *reason)
{
    return json_pack("{s:s, s:I, s:o*}", "outcome", "finished", "exit_code", exit_code, "reason",
                     reason ? json_text(reason) : NULL);
}

static bool run_command(Attempt *attempt, GError **error)
{
    const char *prompt = json_get_string(json_object_get(attempt->order, "request"), "prompt");
    const char *input =
        prompt ?: json_get_string(json_object_get(attempt->order, "request"), "input");
    AUTO_CLOSE int in_fd = input ? fd_from_bytes(span_of(input), NULL) : -1;
    g_autoptr(json_t) result = attempt_step(attempt, "run", in_fd, -1, error);
    json_t *record = json_object_get(result, "record");
    if (!record)
        return false;
    /* What failed before the walls stood is in the request or the repository, and would again. */
    if (record_status_is(record, STATUS_FAILED)) {
        g_set_error_literal(error, POSTERN_ERROR,
                            json_object_get(record, "limits") ? ERROR_TRY_AGAIN : 0,
                            json_get_text(record, "error"));
        return false;
    }
    if (prompt)
        json_object_set(attempt->order, "answer", watch_take_answer(attempt));
    json_object_set(attempt->order, "record", record);
    return report_checkpoint(attempt, record, GIT_ARGS("pack", "patch"), error);
}

json_t *conduct_run(Attempt *attempt, GError **error)
{
    if (!json_object_get(attempt->order, "record") && !run_command(attempt, error))
        return NULL;
    const json_t *record = json_object_get(attempt->order, "record");
    bool is_asked = json_member_is(attempt->order, "kind", "publish");
    json_int_t exit_code = is_asked ? 0 : json_get_integer(record, "exit_code");
    bool has_succeeded = exit_code == 0 || (exit_code == EXIT_REFUSED &&
                                            json_get_integer(record, "command_exit_code") == 0);
    if (!json_object_get(json_object_get(attempt->order, "request"), "publish"))
        return finished(exit_code, NULL);
    if (!has_succeeded)
        return finished(exit_code, "the command failed, so its change is kept and not published");
    g_free(attempt->state);
    g_free(attempt->run);
    attempt->state = g_build_filename(attempt->dir, JOB_PUBLISHING, NULL);
    attempt->run = g_strdup(json_get_string(record, "id") ?: attempt->id);
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) result = attempt_step(attempt, "publish", -1, -1, &cause);
    if (result)
        return json_object_get(result, "published")
                   ? finished(0, NULL)
                   : finished(exit_code, exit_code
                                             ? "the gate refused the change, so it is not published"
                                             : "it has no change, so nothing is published");
    if (cause->code == ERROR_REFUSED)
        return finished(EXIT_REFUSED, cause->message);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

json_t *conduct_review(Attempt *attempt, GError **error)
{
    g_autoptr(json_t) result = attempt_step(attempt, "review", -1, -1, error);
    json_t *review = json_object_get(result, "review");
    if (!review)
        return NULL;
    redact(attempt->order, json_object_get(result, "record"));
    json_object_set(attempt->pending, "record", json_object_get(result, "record"));
    json_t *end = finished(0, json_member_is(review, "outcome", "head_moved")
                                  ? "the pull request's head has moved"
                                  : json_get_string(review, "skipped"));
    json_object_set(end, "review", review);
    return end;
}
