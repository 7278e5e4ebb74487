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

static void notice(void *data G_GNUC_UNUSED, const char *text)
{
    g_autofree char *packet =
        g_strdup_printf("%c%.*s", JOB_FEED_NOTICE, OUTPUT_FEED_BYTES_MAX, text);
    send(JOB_FD_FEED, packet, strlen(packet), MSG_DONTWAIT);
}

static bool accept_exposure(bool flagged, GError **error)
{
    return flagged || fail(error, "the connection is exposed, and that was not accepted");
}

bool job_open(Job *job, GError **error)
{
    g_autoptr(GString) text = fd_read_all(JOB_FD_ORDER, JOB_MESSAGE_BYTES_MAX, error);
    close(JOB_FD_ORDER);
    json_t *order = text ? json_parse(span_of_string(text), error) : NULL;
    *job = (Job){order,
                 json_object_get(order, "request"),
                 json_get_string(order, "id"),
                 helper_decode_path(json_object_get(order, "state")),
                 helper_decode_path(json_object_get(order, "home")),
                 helper_decode_path(json_object_get(order, "dir")),
                 helper_decode_path(json_object_get(order, "config")),
                 {busy, notice, NULL, accept_exposure, notice}};
    return order != NULL;
}

static bool check_walled(const Job *job, GError **error)
{
    const Setting *kind = config_get(job->config, KEY_ISOLATION);
    return kind->number != ISOLATION_LOCAL ||
           !json_is_true(json_object_get(job->order, "shared")) ||
           fail(error,
                "a server with more than one member refuses isolation local\n"
                "take it out of the worker's %s",
                kind->origin);
}

bool job_configure(Job *job, GError **error)
{
    json_t *order = job->order;
    json_object_update_missing_new(
        order, json_pack("{s:[], s:o*}", "entries", "history",
                         json_pack("{s:O, s:O}", "url", json_object_get(order, "server"), "scope",
                                   json_object_get(order, "scope"))));
    job->warrant = (Warrant){job->id,
                             job->dir,
                             job->home,
                             json_object_get(order, "entries"),
                             json_object_get(order, "connection"),
                             json_object_get(order, "history"),
                             JOB_FD_FEED};
    job->settings = config_new();
    config_set_warrant(job->settings, &job->warrant);
    config_add_default(job->settings, KEY_LIMITS_REQUIRED, true);
    bool is_review = json_member_is(order, "kind", "review");
    if (!(job->config = operator_config_load(job->config_path, job->settings, error)) ||
        !team_settings_apply(job->config, job->settings, json_object_get(order, "project_settings"),
                             job->request, error) ||
        !team_settings_fix(job->settings, KEY_GITHUB_HOST, json_get_string(order, "github_host"),
                           error) ||
        !team_settings_fix(job->settings, KEY_REVIEW_AGENT,
                           is_review ? json_get_string(job->request, "agent") : NULL, error) ||
        !team_settings_fix(job->settings, KEY_FORGE,
                           json_is_true(json_object_get(job->request, "push")) ? "read" : NULL,
                           error))
        return false;
    isolation_demand(job->settings, isolation_named(json_get_string(order, "isolation")),
                     "the server");
    isolation_add_project(job->settings, job->config, json_get_string(order, "project"));
    config_free(job->config);
    job->config = operator_config_load(job->config_path, job->settings, error);
    if (!job->config || !check_walled(job, error))
        return false;
    job->forge_settings = forge_settings(job->config, NULL);
    if (json_get_string(order, "repository"))
        job->url = g_strdup_printf("https://%s/%s.git", json_get_string(order, "github_host"),
                                   json_get_string(order, "repository"));
    return true;
}

void job_clear(Job *job)
{
    char *texts[] = {job->state, job->home, job->dir, job->config_path, job->url};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    config_free(job->settings);
    config_free(job->config);
    json_decref(job->forge_settings);
    json_decref(job->order);
}

void *job_try_again(GError **error)
{
    if (error && *error)
        (*error)->code = ERROR_TRY_AGAIN;
    return NULL;
}

/* A push whose delivery was lost would leave the head stale, so that is not believed for long. */
static bool is_current(const Job *job, const Git *git)
{
    g_autofree char *path = g_build_filename(git->git_dir, "HEAD", NULL);
    struct stat info;
    if (!json_get_string(job->order, "head") || stat(path, &info) < 0 ||
        labs(time(NULL) - info.st_mtime) > FRESH_SECONDS)
        return false;
    g_autofree char *head = git_line(git, GIT_ARGS("rev-parse", "--verify", "HEAD"), NULL);
    return json_member_is(job->order, "head", head);
}

char *job_fetch(const Job *job, const char *base, GError **error)
{
    Forge forge = {job->forge_settings, job->dir};
    g_autofree char *path = mirror_path(job->state, forge_host(&forge), job->url);
    g_autofree char *git_dir = g_build_filename(path, ".git", NULL);
    Git git = {.git_dir = git_dir};
    if (base && !git_is_object_id(span_of(base))) {
        error_set(error, "the checkpoint names no base");
        return NULL;
    }
    if (base ? git_run_fds(&git,
                           GIT_ARGS("rev-list", "--quiet", "--objects", base, "--not", "--all"), -1,
                           -1, NULL, NULL)
             : is_current(job, &git))
        return g_steal_pointer(&path);
    return mirror_update(job->state, &forge, job->url, 0, error) ?: job_try_again(error);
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

/* Every member may read a refused patch, and the run's secrets may be why it was refused. */
static bool hide_secrets(const Job *job, const char *path, GError **error)
{
    g_autoptr(GPtrArray) secrets = secret_list_new();
    const json_t *entries = json_object_get(job->order, "entries");
    for (size_t i = 0; i < json_array_size(entries); i++)
        add_strings(secrets, json_object_get(json_array_get(entries, i), "value"));
    add_strings(secrets, json_object_get(job->order, "scope"));
    add_strings(secrets, json_object_get(json_object_get(job->order, "connection"), "login"));
    g_autoptr(Values) values = values_new(secrets, true);
    g_autoptr(GString) patch = file_read(AT_FDCWD, path, WORKER_FILE_BYTES_MAX, error);
    if (patch)
        values_hide(values, patch);
    return patch && file_replace(path, span_of_string(patch), false, error);
}

json_t *job_export(const Job *job, json_t *record, GError **error)
{
    g_autofree char *pack = g_build_filename(job->dir, "pack", NULL),
                    *patch = g_build_filename(job->dir, "patch", NULL);
    g_autofree char *source = state_run_path(job->state, job->id, RUN_PACK);
    unlink(pack);
    unlink(patch);
    const char *tip = json_get_string(record, "tip");
    if (tip && !json_member_is(job->order, "stored_tip", tip)) {
        Deliverable change = delivery_main_change(job->state, record);
        AUTO_CLOSE int fd = open(patch, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (!((fd >= 0 && link(source, pack) == 0) ||
              fail_errno(error, "cannot write in %s", job->dir)) ||
            !delivery_diff(&change, DIFF_BINARY, NULL, fd, error))
            return job_try_again(error);
        if (!json_member_is(json_object_get(record, "gate"), "verdict", "pass") &&
            !hide_secrets(job, patch, error))
            return NULL;
        /* A pack is kept only to be published, or to wake a thread from. */
        if (!publication_has_work(record) && !json_object_get(record, "thread"))
            unlink(pack);
    }
    kept_give_up(record);
    return json_pack("{s:O}", "record", record);
}

bool job_import(const Job *job, const char *state, GError **error)
{
    g_autofree char *pack = g_build_filename(job->dir, "pack", NULL);
    const char *id = json_get_text(json_object_get(job->order, "record"), "id");
    g_autofree char *dir = state_run_path(state, id, NULL),
                    *target = state_run_path(state, id, RUN_PACK);
    return (state_is_id(id) || fail(error, "the checkpoint names no run")) &&
           file_make_dirs(dir, error) &&
           (link(pack, target) == 0 || errno == ENOENT ||
            fail_errno(error, "cannot write %s", target));
}
