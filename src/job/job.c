#include "job/job.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/git.h"
#include "base/helper.h"
#include "base/values.h"
#include "cache/mirror.h"
#include "change/delivery.h"
#include "change/kept.h"
#include "policy/config/team_settings.h"
#include "publish/publication.h"
#include "run/plan/run_policy.h"
#include "state/output_log.h"
#include "worker/protocol.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum {
    FRESH_SECONDS = 10 * 60
};

static void busy(void *data G_GNUC_UNUSED, const char *activity G_GNUC_UNUSED)
{
}

/* A blocked request and a waiting approval reach the server as events of their own, from which the
 * worker takes out the address of an MCP server. Their notices could name that address. */
static void notice(void *data G_GNUC_UNUSED, NoticeKind kind, const char *text)
{
    if (kind == NOTICE_BLOCKED || kind == NOTICE_APPROVAL)
        return;
    g_autofree char *packet =
        g_strdup_printf("%c%.*s", JOB_FEED_NOTICE, OUTPUT_FEED_BYTES_MAX, text);
    send(JOB_FD_FEED, packet, strlen(packet), MSG_DONTWAIT);
}

static bool accept_exposure(bool flagged, GError **error)
{
    return flagged || fail(error, "this subscription's login would be readable inside the sandbox; "
                                  "to allow that, start the run with --accept-exposure");
}

bool job_open(Job *job, GError **error)
{
    g_autoptr(GString) text = fd_read_all(JOB_FD_ORDER, JOB_MESSAGE_BYTES_MAX, error);
    close(JOB_FD_ORDER);
    g_autoptr(json_t) document = text ? json_parse(span_of_string(text), error) : NULL;
    *job = (Job){document ? order_from_json(document, error) : NULL,
                 {busy, notice, NULL, accept_exposure}};
    return job->order != NULL;
}

static bool check_confined(const Job *job, GError **error)
{
    const Setting *kind = config_get(job->config, KEY_ISOLATION);
    return !isolation_is_unconfined((IsolationKind)kind->number) || !job->order->shared ||
           fail(error,
                "a server with more than one member refuses isolation local, which has no sandbox\n"
                "remove that setting from the worker's %s",
                kind->origin);
}

bool job_configure(Job *job, GError **error)
{
    const Order *order = job->order;
    job->credentials = server_credentials(order);
    job->assignment = (Assignment){order->id, JOB_FD_FEED, order->server, order->scope};
    if (!run_spec_read(&job->spec, order->request, FORM_API, error))
        return false;
    Config *settings = job->spec.settings;
    config_add_default(settings, KEY_LIMITS_REQUIRED, true);
    const char *reviewer =
        order->kind == KIND_REVIEW ? json_get_string(order->request, "agent") : NULL;
    if (!(job->config = operator_config_load(order->config, settings, error)) ||
        !team_settings_apply(job->config, settings, order->project_settings, order->request,
                             error) ||
        !team_settings_force(settings, KEY_GITHUB_HOST, order->github_host, error) ||
        !team_settings_force(settings, KEY_REVIEW_AGENT, reviewer, error))
        return false;
    isolation_demand(settings, isolation_named(order->isolation), "the server");
    isolation_add_project(settings, job->config, order->project);
    config_free(job->config);
    job->config = operator_config_load(order->config, settings, error);
    if (!job->config || !check_confined(job, error))
        return false;
    job->forge_settings =
        job->credentials.source.forge_settings(&job->credentials.source, job->config);
    if (order->repository) {
        job->url = g_strdup_printf("https://%s/%s.git", order->github_host, order->repository);
        job->spec.repos = g_strdupv((char *[]){job->url, NULL});
    }
    job->spec.config_path = order->config;
    return true;
}

Launch job_launch(Job *job, RunMode mode)
{
    Launch launch = {mode, job->spec, &job->credentials.source, &job->assignment};
    /* The worker publishes in a step of its own, once the change is stored on the server. */
    launch.spec.publish = NULL;
    return launch;
}

void job_clear(Job *job)
{
    g_free(job->url);
    run_spec_clear(&job->spec);
    config_free(job->config);
    json_decref(job->forge_settings);
    order_free(job->order);
}

void *job_try_again(GError **error)
{
    if (error && *error)
        (*error)->code = ERROR_TRY_AGAIN;
    return NULL;
}

/* The server learns the order's `head` from GitHub's webhooks, and a lost webhook leaves it stale.
 * So a mirror that matches it counts as current only for FRESH_SECONDS after its last fetch. */
static bool is_mirror_current(const Job *job, const Git *git)
{
    g_autofree char *path = g_build_filename(git->git_dir, "HEAD", NULL);
    struct stat info;
    if (!job->order->head || stat(path, &info) < 0 ||
        labs(time(NULL) - info.st_mtime) > FRESH_SECONDS)
        return false;
    g_autofree char *head = git_line(git, GIT_ARGS("rev-parse", "--verify", "HEAD"), NULL);
    return g_strcmp0(job->order->head, head) == 0;
}

char *job_fetch(const Job *job, const char *base, GError **error)
{
    Forge forge = {job->forge_settings, job->order->dir};
    g_autofree char *path = mirror_path(job->order->state, forge_host(&forge), job->url);
    g_autofree char *git_dir = g_build_filename(path, ".git", NULL);
    Git git = {.git_dir = git_dir};
    if (base && !git_is_object_id(span_of(base))) {
        error_set(error, "the run's stored record is damaged: it has no valid base commit");
        return NULL;
    }
    if (base ? git_run_fds(&git,
                           GIT_ARGS("rev-list", "--quiet", "--objects", base, "--not", "--all"), -1,
                           -1, NULL, NULL)
             : is_mirror_current(job, &git))
        return g_steal_pointer(&path);
    return mirror_update(job->order->state, &forge, job->url, 0, error) ?: job_try_again(error);
}

static void add_strings(GPtrArray *secrets, const json_t *value)
{
    const char *key;
    json_t *member;
    if (json_is_string(value))
        g_ptr_array_add(secrets, secret_new("", span_of(json_string_value(value))));
    json_object_foreach ((json_t *)value, key, member)
        add_strings(secrets, member);
}

/* Stars out the run's secrets in the patch at `path`. Every member may read a patch that the gate
 * refused, and a secret in it may be the reason for the refusal. */
static bool hide_secrets(const Job *job, const char *path, GError **error)
{
    g_autoptr(GPtrArray) secrets = secret_list_new();
    const json_t *entries = job->order->entries;
    for (size_t i = 0; i < json_array_size(entries); i++)
        add_strings(secrets, json_object_get(json_array_get(entries, i), "value"));
    if (job->order->scope)
        g_ptr_array_add(secrets, secret_new("", span_of(job->order->scope)));
    add_strings(secrets, json_object_get(job->order->connection, "login"));
    g_autoptr(Values) values = values_new(secrets, true);
    g_autoptr(GString) patch = file_read(AT_FDCWD, path, WORKER_FILE_BYTES_MAX, error);
    if (patch)
        values_hide(values, patch);
    return patch && file_replace(path, span_of_string(patch), false, error);
}

json_t *job_export(const Job *job, Record *record, GError **error)
{
    g_autofree char *pack = g_build_filename(job->order->dir, "pack", NULL),
                    *patch = g_build_filename(job->order->dir, "patch", NULL);
    g_autofree char *source = state_run_path(job->order->state, job->order->id, RUN_PACK);
    unlink(pack);
    unlink(patch);
    const char *tip = record->tip;
    if (tip && g_strcmp0(job->order->stored_tip, tip) != 0) {
        Deliverable change = delivery_main_change(job->order->state, record);
        AUTO_CLOSE int fd = open(patch, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (!((fd >= 0 && link(source, pack) == 0) ||
              fail_errno(error, "cannot write in %s", job->order->dir)) ||
            !delivery_diff(&change, DIFF_BINARY, NULL, fd, error))
            return job_try_again(error);
        if (record_verdict(record) != GATE_PASS && !hide_secrets(job, patch, error))
            return NULL;
        /* A pack is kept only to be published, or to resume a thread from. */
        if (!record_can_publish(record) && !record_is_thread(record))
            unlink(pack);
    }
    kept_list_as_not_kept(record);
    return json_pack("{s:o}", "record", record_to_json(record));
}

bool job_import(const Job *job, const char *state, GError **error)
{
    g_autofree char *pack = g_build_filename(job->order->dir, "pack", NULL);
    const char *id = job->order->record->id;
    g_autofree char *dir = state_run_path(state, id, NULL),
                    *target = state_run_path(state, id, RUN_PACK);
    return (state_is_id(id) ||
            fail(error, "the run's stored record is damaged: it has no valid id")) &&
           file_make_dirs(dir, error) &&
           (link(pack, target) == 0 || errno == ENOENT ||
            fail_errno(error, "cannot write %s", target));
}
