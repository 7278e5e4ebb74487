/* postern-job: one step of a server's run, for a worker. See worker/job_protocol.h. It is a process
 * of its own because a supervisor must have one thread, and it takes the command line's path. */
#include "base/fd.h"
#include "base/git.h"
#include "base/helper.h"
#include "job/job.h"
#include "state/cleanup.h"

#include <fcntl.h>
#include <signal.h>

/* What is still going is locked, and stays. */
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
    static const struct {
        const char *name;
        json_t *(*perform)(Job *job, GError **error);
    } steps[] = {{"run", step_run},
                 {"review", step_review},
                 {"publish", step_publish},
                 {"thread", step_thread},
                 {"exec", step_exec},
                 {"load_history", step_load_history},
                 {"save_history", step_save_history},
                 {"settle", step_settle},
                 {"stop", step_stop},
                 {"sweep", step_sweep}};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        if (g_str_equal(name, steps[i].name))
            return steps[i].perform(job, error);
    error_set(error, "postern-job has no such step");
    return NULL;
}

int main(int argc, char **argv)
{
    (void)signal(SIGPIPE, SIG_IGN);
    if (argc != 2 || fcntl(JOB_FD_FEED, F_SETFD, FD_CLOEXEC) < 0 ||
        fcntl(JOB_FD_RESULT, F_SETFD, FD_CLOEXEC) < 0) {
        (void)fputs("postern: this is a part of `postern worker`\n", stderr);
        return 2;
    }
    g_auto(Job) job = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) result =
        (job_open(&job, &error) ? perform(&job, argv[1], &error) : NULL) ?: helper_failure(error);
    g_autofree char *text = json_print(result, false);
    return !fd_write_all(JOB_FD_RESULT, span_of(text), NULL);
}
