#include "worker/perform.h"

#include "base/channel.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/helper.h"
#include "base/log.h"
#include "base/tree.h"
#include "forge/client.h"
#include "worker/attempt_run.h"
#include "worker/attempt_thread.h"
#include "worker/job_protocol.h"
#include "worker/report.h"
#include "worker/watch.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/eventfd.h>

/* A partition can hold an order back until another worker has the run. */
static bool confirm_lease(Attempt *attempt, GError **error)
{
    return !attempt->may_be_stale || report_send(attempt) || fail(error, "its lease has ended");
}

static json_t *conduct(Attempt *attempt, GError **error)
{
    if (!file_make_dirs(attempt->dir, error) ||
        (attempt->issuer = channel_open_socket(attempt->dir, FORGE_ISSUER_SOCKET, true, error)) <
            0 ||
        !confirm_lease(attempt, error) || !report_fetch_checkpoint(attempt, error)) {
        (*error)->code = ERROR_TRY_AGAIN;
        return NULL;
    }
    if (attempt->order->kind == KIND_THREAD)
        return conduct_thread(attempt, error);
    return (attempt->order->kind == KIND_REVIEW ? conduct_review : conduct_run)(attempt, error);
}

static json_t *end_for(Attempt *attempt, const GError *error)
{
    Killed killed = attempt_killed(attempt);
    if (attempt->refusal) {
        g_autofree char *reason =
            g_strconcat("the server would not take its report: ", attempt->refusal, NULL);
        return attempt_end(ATTEMPT_FAILED, reason);
    }
    if (killed == KILLED_QUITTING)
        return attempt_end(ATTEMPT_RELEASED, "its worker was shut down");
    if (killed)
        return attempt_end(ATTEMPT_RETRY, "its worker lost touch with the server");
    return attempt_end(error->code == ERROR_TRY_AGAIN ? ATTEMPT_RETRY : ATTEMPT_FAILED,
                       error->message);
}

void attempt_perform(Attempt *attempt)
{
    g_autoptr(GError) error = NULL;
    json_t *end = conduct(attempt, &error) ?: end_for(attempt, error);
    g_mutex_lock(&attempt->worker->lock);
    attempt_kill(attempt, KILLED_STOPPED);
    g_mutex_unlock(&attempt->worker->lock);
    while (attempt->host.feed >= 0)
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
