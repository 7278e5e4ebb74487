#include "worker/attempt.h"

#include "base/channel.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/helper.h"
#include "base/log.h"
#include "base/tree.h"
#include "policy/config/warrant.h"
#include "worker/job_protocol.h"
#include "worker/report.h"
#include "worker/watch.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/eventfd.h>

Attempt *attempt_new(Worker *worker, json_t *order, gint64 asked_us)
{
    Client *client = client_new(worker->url, json_get_string(order, "lease"), NULL);
    if (!client)
        return NULL;
    Attempt *attempt = g_new(Attempt, 1);
    const char *id = json_get_string(order, "id");
    *attempt = (Attempt){worker,
                         json_incref(order),
                         id,
                         g_build_filename(worker->state, JOB_DIRS, id, NULL),
                         client,
                         g_get_monotonic_time(),
                         json_get_integer(order, "lease_ms") * 1000,
                         eventfd(1, EFD_CLOEXEC | EFD_NONBLOCK),
                         -1,
                         g_get_monotonic_time(),
                         .step = STEP_NONE,
                         .host = STEP_NONE,
                         .pending = json_object(),
                         .artifacts_sent = json_object(),
                         .state = g_strdup(worker->state),
                         .run = g_strdup(id),
                         .approvals_seen = json_object(),
                         .answer = g_string_new(NULL),
                         .conduits = conduits_new(worker, id, json_get_string(order, "lease"))};
    attempt->may_be_stale = attempt->began_us - asked_us > attempt->lease_us / 10;
    json_object_del(order, "lease");
    json_object_update_new(order, worker_describe(worker));
    json_object_update_new(order, json_pack("{s:o, s:s}", "dir", helper_encode_path(attempt->dir),
                                            "server", client_url(client)));
    return attempt;
}

void attempt_free(Attempt *attempt)
{
    conduits_free(attempt->conduits);
    json_t *values[] = {attempt->order, attempt->pending, attempt->news, attempt->approvals_seen,
                        attempt->artifacts_sent};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        json_decref(values[i]);
    g_free(attempt->dir);
    g_free(attempt->state);
    g_free(attempt->run);
    g_free(attempt->refusal);
    g_string_free(attempt->answer, TRUE);
    client_free(attempt->client);
    close_fd(&attempt->poked);
    close_fd(&attempt->issuer);
    step_clear(&attempt->step);
    step_clear(&attempt->host);
    g_free(attempt);
}

void attempt_poke(const Attempt *attempt)
{
    eventfd_write(attempt->poked, 1);
}

/* All of a run dies with its supervisor. */
void attempt_kill(Attempt *attempt, Killed why)
{
    if (why > attempt->killed)
        attempt_poke(attempt);
    attempt->killed = MAX(attempt->killed, why);
    if (attempt->step.pid)
        kill(attempt->step.pid, SIGKILL);
    if (attempt->host.pid)
        kill(attempt->host.pid, SIGKILL);
}

/* A little early, so that it is dead before another worker has the run. */
bool attempt_is_overdue(const Attempt *attempt)
{
    return g_get_monotonic_time() - attempt->renewed_us > attempt->lease_us * 9 / 10;
}

Killed attempt_killed(Attempt *attempt)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&attempt->worker->lock);
    return attempt->killed;
}

bool attempt_start(Attempt *attempt, Step *step, const char *name, int in_fd, int out_fd,
                   GError **error)
{
    Step started = STEP_NONE;
    bool is_going =
        (!attempt_killed(attempt) || fail(error, "it was stopped")) &&
        step_start(&started, attempt->worker, name, attempt->order, in_fd, out_fd, error);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&attempt->worker->lock);
    step_clear(step);
    *step = started;
    if (attempt->killed)
        attempt_kill(attempt, attempt->killed);
    if (!is_going && error)
        (*error)->code = ERROR_TRY_AGAIN;
    return is_going;
}

json_t *attempt_step(Attempt *attempt, const char *name, int in_fd, int out_fd, GError **error)
{
    if (!attempt_start(attempt, &attempt->step, name, in_fd, out_fd, error))
        return NULL;
    while (attempt->step.feed >= 0)
        watch_once(attempt);
    return step_result(&attempt->step, error);
}

/* A partition can hold an order back until another worker has the run. */
static bool confirm_lease(Attempt *attempt, GError **error)
{
    return !attempt->may_be_stale || report_send(attempt) || fail(error, "its lease has ended");
}

static json_t *conduct(Attempt *attempt, GError **error)
{
    if (!file_make_dirs(attempt->dir, error) ||
        (attempt->issuer = channel_open_socket(attempt->dir, WARRANT_SOCKET, true, error)) < 0 ||
        !confirm_lease(attempt, error) || !report_fetch_checkpoint(attempt, error)) {
        (*error)->code = ERROR_TRY_AGAIN;
        return NULL;
    }
    if (json_member_is(attempt->order, "kind", "thread"))
        return conduct_thread(attempt, error);
    return (json_member_is(attempt->order, "kind", "review") ? conduct_review
                                                             : conduct_run)(attempt, error);
}

static json_t *end_for(Attempt *attempt, const GError *error)
{
    Killed killed = attempt_killed(attempt);
    if (attempt->refusal)
        return json_pack("{s:s, s:s+}", "outcome", "failed", "reason",
                         "the server would not take its report: ", attempt->refusal);
    if (killed == KILLED_QUITTING)
        return json_pack("{s:s, s:s}", "outcome", "released", "reason", "its worker was shut down");
    if (killed)
        return json_pack("{s:s, s:s}", "outcome", "retry", "reason",
                         "its worker lost touch with the server");
    return json_pack("{s:s, s:o}", "outcome", error->code == ERROR_TRY_AGAIN ? "retry" : "failed",
                     "reason", json_text(error->message));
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
