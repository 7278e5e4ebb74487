/* postern-job does one step of a server's run, for a worker; see worker/job_protocol.h. It is a
 * separate process because a supervisor must have only one POSIX thread, and a worker has many. */
#include "base/fd.h"
#include "base/git.h"
#include "base/helper.h"
#include "job/job.h"
#include "state/cleanup.h"

#include <fcntl.h>
#include <signal.h>

/* A run that is still going is locked, so cleanup_run() leaves it alone. */
static json_t *step_sweep(Job *job, GError **error G_GNUC_UNUSED)
{
    for (const char *const *kind = GIT_ARGS("scratch", "runs"); *kind; kind++) {
        g_auto(GStrv) ids = state_list(job->order->state, *kind);
        for (char **id = ids; *id; id++) {
            g_autofree char *dir = g_build_filename(job->order->state, JOB_DIRS, *id, NULL);
            if (access(dir, F_OK) < 0)
                cleanup_run(job->order->state, *id, NULL);
        }
    }
    return json_object();
}

static json_t *perform(Job *job, const char *name, GError **error)
{
    static json_t *(*const steps[JOB_STEP_COUNT])(Job *, GError **) = {
        [JOB_RUN] = step_run,
        [JOB_REVIEW] = step_review,
        [JOB_PUBLISH] = step_publish,
        [JOB_THREAD] = step_thread,
        [JOB_EXEC] = step_exec,
        [JOB_LOAD_HISTORY] = step_load_history,
        [JOB_SAVE_HISTORY] = step_save_history,
        [JOB_SETTLE] = step_settle,
        [JOB_STOP] = step_stop,
        [JOB_SWEEP] = step_sweep,
    };
    int step = names_find(job_step_names(), name);
    if (step >= 0)
        return steps[step](job, error);
    error_set(error,
              "postern-job has no step \"%s\"; check that it is of the same release as the worker",
              name);
    return NULL;
}

int main(int argc, char **argv)
{
    (void)signal(SIGPIPE, SIG_IGN);
    if (argc != 2 || fcntl(JOB_FD_FEED, F_SETFD, FD_CLOEXEC) < 0 ||
        fcntl(JOB_FD_RESULT, F_SETFD, FD_CLOEXEC) < 0) {
        (void)fputs(
            "postern: postern-job is started by `postern worker`, and cannot be run by hand\n",
            stderr);
        return 2;
    }
    g_auto(Job) job = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) result =
        (job_open(&job, &error) ? perform(&job, argv[1], &error) : NULL) ?: helper_failure(error);
    g_autofree char *text = json_print(result, false);
    return !fd_write_all(JOB_FD_RESULT, span_of(text), NULL);
}
