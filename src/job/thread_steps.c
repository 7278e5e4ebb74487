/* The steps of postern-job for a thread. step_thread() is the thread's supervisor, and the other
 * steps reach its sandbox as `postern thread` would. A thread always resumes from its checkpoint,
 * and never from files on this worker, so that any worker can resume it. */
#include "base/fd.h"
#include "base/git.h"
#include "cache/cache.h"
#include "job/job.h"
#include "policy/agents/preset.h"
#include "policy/config/team_settings.h"
#include "run/plan/continuation.h"
#include "state/record_file.h"
#include "thread/thread_exec.h"
#include "worker/protocol.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

enum {
    COMMAND_SECONDS = 2 * 60 * 60,
    HISTORY_SECONDS = 60,
};

static void announce_ready(const char *id G_GNUC_UNUSED)
{
    (void)!write(JOB_FD_FEED, &(char){JOB_FEED_READY}, 1);
}

json_t *step_thread(Job *job, GError **error)
{
    Record *earlier = job->order->record;
    if (earlier)
        codec_set_text(&earlier->repository.store, NULL);
    const RunRepository *carried = continuation_repository(earlier);
    AUTO_CLOSE int hold = job_configure(job, error) ? cache_hold(job->order->state, error) : -1;
    g_autofree char *mirror =
        hold >= 0 && job->url ? job_fetch(job, carried ? carried->base : NULL, error) : NULL;
    /* The supervisor's own idle timer is set out of reach. The worker ends an idle thread itself,
     * because it must first save the agent's history, which needs a running sandbox. */
    if (hold < 0 || (job->url && !mirror) ||
        (earlier && !job_import(job, job->order->state, error)) ||
        !team_settings_force(job->spec.settings, KEY_THREAD_IDLE, "8000h", error))
        return NULL;
    close_fd(&hold);
    if (mirror && earlier)
        codec_set_text(&earlier->repository.path, mirror);
    Launch launch = job_launch(job, MODE_NEW_THREAD);
    launch.thread = (ThreadStart){.ready = announce_ready};
    launch.earlier = earlier;
    g_autoptr(Record) record = run_execute(job->order->state, &launch, &job->observer, error);
    if (record && record->error)
        error_set(error, "%s", record->error);
    else if (record && record->limit_reached)
        error_set(error, "the thread reached the limit of %s", record->limit_reached);
    else if (record)
        error_set(error, "the thread's sandbox has ended");
    return NULL;
}

static json_t *execute(const Job *job, const char *const *command, bool sends_output,
                       GError **error)
{
    g_auto(RunConnection) connection = RUN_CONNECTION_CLOSED;
    if (!run_connect(&connection, job->order->state, job->order->id, RUN_REQUEST_EXEC)) {
        error_set(error, "the thread's sandbox has ended");
        return NULL;
    }
    g_autoptr(OutputLog) log =
        output_log_new(open("/dev/null", O_WRONLY | O_CLOEXEC), connection.secrets);
    if (sends_output)
        output_log_feed(log, JOB_FD_FEED);
    int status = thread_exec(&connection, job->order->state, job->order->id, (char *const *)command,
                             log, error);
    return status < 0 ? NULL : json_pack("{s:i}", "exit_code", status);
}

json_t *step_exec(Job *job, GError **error)
{
    alarm(COMMAND_SECONDS);
    return execute(job, (const char *const *)job->order->command, true, error);
}

/* Tar runs inside the sandbox, both to pack and to unpack, so nothing outside parses an archive
 * that the run could have written. */
static json_t *run_tar(Job *job, const char *script, GError **error)
{
    const char *agent = json_get_string(job->order->request, "agent");
    g_autoptr(Preset) preset =
        agent && job_configure(job, error) ? preset_named(job->config, agent, error) : NULL;
    g_auto(GStrv) dirs = json_to_strv(preset ? json_object_get(preset->spec, "history") : NULL);
    if (!*dirs)
        return *error ? NULL : json_object();
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "/bin/sh", "-c", script, "history", NULL);
    g_strv_builder_addv(words, (const char **)dirs);
    g_auto(GStrv) command = g_strv_builder_end(words);
    (void)signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){WORKER_FILE_BYTES_MAX, WORKER_FILE_BYTES_MAX});
    alarm(HISTORY_SECONDS);
    g_autoptr(json_t) result = execute(job, (const char *const *)command, false, error);
    /* Tar exits with 1 if a file changed while it was being read, which is harmless here. */
    return result && (json_get_integer(result, "exit_code") <= 1 ||
                      fail(error, "/bin/tar failed inside the sandbox"))
               ? json_object()
               : NULL;
}

json_t *step_load_history(Job *job, GError **error)
{
    return run_tar(job, "exec /bin/tar -C \"$HOME\" -xzf -", error);
}

json_t *step_save_history(Job *job, GError **error)
{
    return run_tar(job, "exec /bin/tar -C \"$HOME\" -czf - -- \"$@\"", error);
}

json_t *step_settle(Job *job, GError **error)
{
    AUTO_CLOSE int lock = -1;
    g_autoptr(Record) record =
        live_change_collect(job->order->state, job->order->id, NULL, &job->observer, &lock, error);
    return record ? job_export(job, record, error) : NULL;
}

json_t *step_stop(Job *job, GError **error)
{
    g_autoptr(Record) record =
        thread_stop(job->order->state, job->order->id, &job->observer, error);
    return record ? job_export(job, record, error) : NULL;
}
