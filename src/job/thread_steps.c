/* A thread. It always starts from its checkpoint, so that any worker can wake it. */
#include "base/fd.h"
#include "base/git.h"
#include "cache/cache.h"
#include "job/job.h"
#include "policy/agents/preset.h"
#include "policy/config/team_settings.h"
#include "run/plan/continuation.h"
#include "state/record.h"
#include "thread/thread_exec.h"
#include "worker/protocol.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

enum {
    COMMAND_SECONDS = 2 * 60 * 60,
    HISTORY_SECONDS = 60,
};

static void announce(const char *id G_GNUC_UNUSED)
{
    (void)!write(JOB_FD_FEED, &(char){JOB_FEED_READY}, 1);
}

json_t *step_thread(Job *job, GError **error)
{
    json_t *earlier = json_object_get(job->order, "record");
    json_object_del(json_object_get(earlier, "repository"), "store");
    AUTO_CLOSE int hold = job_configure(job, error) ? cache_hold(job->state, error) : -1;
    g_autofree char *mirror =
        hold >= 0 && job->url
            ? job_fetch(job, json_get_string(continuation_repository(earlier), "base"), error)
            : NULL;
    /* The worker says when it is idle, since the history must be read while the sandbox is up. */
    if (hold < 0 || (job->url && !mirror) || (earlier && !job_import(job, job->state, error)) ||
        !team_settings_fix(job->settings, KEY_THREAD_IDLE, "8000h", error))
        return NULL;
    close_fd(&hold);
    if (mirror)
        json_object_set_new(json_object_get(earlier, "repository"), "path", json_text(mirror));
    g_autoptr(json_t) recipe = json_object();
    RunOptions options = {.command = (char *[]){NULL},
                          .repos = job->url ? (char *[]){job->url, NULL} : NULL,
                          .ref = (char *)json_get_string(job->request, "ref"),
                          .config_path = job->config_path,
                          .settings = job->settings,
                          .accepts_exposure =
                              json_is_true(json_object_get(job->request, "accept_exposure")),
                          .thread = &(ThreadStart){NULL, recipe, announce},
                          .earlier = earlier};
    g_autoptr(json_t) record = run_execute(job->state, &options, &job->observer, error);
    const char *limit = json_get_string(record, "limit_reached");
    if (record)
        error_set(error, "%s%s",
                  json_get_string(record, "error")
                      ?: limit ? "it reached the limit of "
                               : "its sandbox ended",
                  limit ?: "");
    return NULL;
}

static json_t *execute(const Job *job, const char *const *command, bool is_fed, GError **error)
{
    g_auto(ThreadLine) line = THREAD_LINE_CLOSED;
    if (!thread_call(&line, job->state, job->id, "exec")) {
        error_set(error, "the thread's sandbox has ended");
        return NULL;
    }
    g_autoptr(OutputLog) log =
        output_log_new(open("/dev/null", O_WRONLY | O_CLOEXEC), line.secrets);
    if (is_fed)
        output_log_feed(log, JOB_FD_FEED);
    int status = thread_exec(&line, job->id, (char *const *)command, log, error);
    return status < 0 ? NULL : json_pack("{s:i}", "exit_code", status);
}

json_t *step_exec(Job *job, GError **error)
{
    g_auto(GStrv) command = json_to_strv(json_object_get(job->order, "command"));
    alarm(COMMAND_SECONDS);
    return execute(job, (const char *const *)command, true, error);
}

/* Tar runs inside, both ways, so no host reads what the run wrote. */
static json_t *run_tar(Job *job, const char *script, GError **error)
{
    const char *agent = json_get_string(job->request, "agent");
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
    /* With 1, a file changed while it was read. */
    return result && (json_get_integer(result, "exit_code") <= 1 || fail(error, "tar failed"))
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
    g_autoptr(json_t) record =
        thread_settle(job->state, job->id, NULL, &job->observer, &lock, error);
    return record ? job_export(job, record, error) : NULL;
}

json_t *step_stop(Job *job, GError **error)
{
    g_autoptr(json_t) record = thread_stop(job->state, job->id, &job->observer, error);
    return record ? job_export(job, record, error) : NULL;
}
