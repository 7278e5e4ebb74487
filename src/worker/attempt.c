#include "worker/attempt.h"

#include "base/fd.h"
#include "worker/job_protocol.h"

#include <signal.h>
#include <sys/eventfd.h>

Attempt *attempt_new(Worker *worker, Order *order, gint64 asked_us)
{
    /* The steps never see the lease. */
    g_autofree char *lease = g_steal_pointer(&order->lease);
    Client *client = client_new(worker->url, lease, NULL);
    if (!client) {
        order_free(order);
        return NULL;
    }
    Attempt *attempt = g_new(Attempt, 1);
    const char *id = order->id;
    *attempt = (Attempt){worker,
                         order,
                         id,
                         g_build_filename(worker->state, JOB_DIRS, id, NULL),
                         client,
                         g_get_monotonic_time(),
                         order->lease_ms * 1000,
                         eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK),
                         -1,
                         g_get_monotonic_time(),
                         .step = STEP_NONE,
                         .supervisor = STEP_NONE,
                         .pending = json_object(),
                         .artifacts_sent = json_object(),
                         .state = g_strdup(worker->state),
                         .run = g_strdup(id),
                         .approvals_seen = json_object(),
                         .answer = g_string_new(NULL),
                         .tunnels = preview_tunnels_new(worker, id, lease)};
    attempt->may_be_stale = attempt->began_us - asked_us > attempt->lease_us / 10;
    codec_set_text(&order->dir, attempt->dir);
    codec_set_text(&order->server, client_url(client));
    return attempt;
}

void attempt_free(Attempt *attempt)
{
    preview_tunnels_free(attempt->tunnels);
    json_t *values[] = {attempt->pending, attempt->last_reply, attempt->approvals_seen,
                        attempt->artifacts_sent};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        json_decref(values[i]);
    order_free(attempt->order);
    g_free(attempt->dir);
    g_free(attempt->state);
    g_free(attempt->run);
    g_free(attempt->refusal);
    g_string_free(attempt->answer, TRUE);
    client_free(attempt->client);
    close_fd(&attempt->wake_fd);
    close_fd(&attempt->issuer_fd);
    step_clear(&attempt->step);
    step_clear(&attempt->supervisor);
    g_free(attempt);
}

void attempt_wake(const Attempt *attempt)
{
    eventfd_write(attempt->wake_fd, 1);
}

/* Killing the jobs is enough, since every process of a run dies with its supervisor. */
void attempt_kill(Attempt *attempt, KillReason why)
{
    if (why > attempt->killed)
        attempt_wake(attempt);
    attempt->killed = MAX(attempt->killed, why);
    if (attempt->step.pid)
        kill(attempt->step.pid, SIGKILL);
    if (attempt->supervisor.pid)
        kill(attempt->supervisor.pid, SIGKILL);
}

/* True a tenth of the lease early, so that the run is dead before another worker can claim it. */
bool attempt_is_overdue(const Attempt *attempt)
{
    return g_get_monotonic_time() - attempt->renewed_us > attempt->lease_us * 9 / 10;
}

KillReason attempt_killed(Attempt *attempt)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&attempt->worker->lock);
    return attempt->killed;
}

bool attempt_start_step(Attempt *attempt, Step *step, JobStep kind, int in_fd, int out_fd,
                        GError **error)
{
    Step started = STEP_NONE;
    bool is_going =
        (!attempt_killed(attempt) || fail(error, "the run was stopped")) &&
        step_start(&started, attempt->worker, kind, attempt->order, in_fd, out_fd, error);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&attempt->worker->lock);
    step_clear(step);
    *step = started;
    if (attempt->killed)
        attempt_kill(attempt, attempt->killed);
    if (!is_going && error)
        (*error)->code = ERROR_TRY_AGAIN;
    return is_going;
}

json_t *attempt_end_new(AttemptOutcome outcome, const char *reason)
{
    return json_pack("{s:s, s:o*}", "outcome", attempt_outcome_name(outcome), "reason",
                     reason ? json_text(reason) : NULL);
}
