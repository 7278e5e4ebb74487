#include "worker/perform.h"

#include "base/channel.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/log.h"
#include "base/tree.h"
#include "forge/client.h"
#include "worker/attempt_run.h"
#include "worker/attempt_thread.h"
#include "worker/report.h"
#include "worker/watch.h"

#include <fcntl.h>

/* A network fault can delay an order until its lease has expired and another worker has the run.
 * So after a slow claim, an empty report checks the lease before anything is started. */
static bool confirm_lease(Attempt *attempt, GError **error)
{
    return !attempt->may_be_stale || report_send(attempt) ||
           fail(error,
                "this worker took too long to receive the run, so the server has taken it back");
}

static json_t *perform_by_kind(Attempt *attempt, GError **error)
{
    if (!file_make_dirs(attempt->dir, error) ||
        (attempt->issuer_fd = channel_open_socket(attempt->dir, FORGE_ISSUER_SOCKET, true, error)) <
            0 ||
        !confirm_lease(attempt, error) || !report_fetch_checkpoint(attempt, error)) {
        (*error)->code = ERROR_TRY_AGAIN;
        return NULL;
    }
    if (attempt->order->kind == KIND_THREAD)
        return attempt_perform_thread(attempt, error);
    return (attempt->order->kind == KIND_REVIEW ? attempt_perform_review
                                                : attempt_perform_run)(attempt, error);
}

static json_t *end_for(Attempt *attempt, const GError *error)
{
    KillReason killed = attempt_killed(attempt);
    if (attempt->refusal) {
        g_autofree char *reason = g_strconcat(
            "the server did not accept the worker's report on this run: ", attempt->refusal, NULL);
        return attempt_end_new(ATTEMPT_FAILED, reason);
    }
    if (killed == KILLED_QUITTING)
        return attempt_end_new(ATTEMPT_RELEASED, "the run's worker was shut down");
    if (killed)
        return attempt_end_new(ATTEMPT_RETRY, "the run's worker lost its connection to the server");
    return attempt_end_new(error->code == ERROR_TRY_AGAIN ? ATTEMPT_RETRY : ATTEMPT_FAILED,
                           error->message);
}

void attempt_perform(Attempt *attempt)
{
    g_autoptr(GError) error = NULL;
    json_t *end = perform_by_kind(attempt, &error) ?: end_for(attempt, error);
    g_mutex_lock(&attempt->worker->lock);
    attempt_kill(attempt, KILLED_STOPPED);
    g_mutex_unlock(&attempt->worker->lock);
    while (attempt->supervisor.feed >= 0)
        watch_once(attempt);
    log_event("attempt_ended", "{s:s, s:O, s:b}", "run", attempt->id, "outcome",
              json_object_get(end, "outcome"), "lease_lost",
              attempt_killed(attempt) == KILLED_LOST);
    json_object_set_new(attempt->pending, "end", end);
    report_send(attempt);
    g_mutex_lock(&attempt->worker->lock);
    attempt->killed = KILLED_LOST;
    g_mutex_unlock(&attempt->worker->lock);
    tree_remove(AT_FDCWD, attempt->dir, NULL);
}
