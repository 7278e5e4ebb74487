#include "cli/follow_up.h"

#include "base/fd.h"
#include "cli/thread_start.h"
#include "policy/agents/preset.h"
#include "publish/publication.h"
#include "run/plan/run_policy.h"
#include "run/post_run.h"
#include "state/record.h"
#include "term/print.h"
#include "thread/thread.h"

static bool has_setting(const Config *config, const Setting *wanted)
{
    const GPtrArray *settings = config_all(config, wanted->key);
    for (guint i = 0; i < settings->len; i++) {
        const Setting *each = settings->pdata[i];
        if (g_str_equal(each->text, wanted->text) &&
            (each->details == wanted->details || json_equal(each->details, wanted->details)))
            return true;
    }
    return false;
}

static bool differs(const char *given, const char *made)
{
    return given && g_strcmp0(given, made) != 0;
}

/* A flag that the thread was not made with would have no effect, and somebody may rely on it. */
static const char *find_new_flag(const RunOptions *given, const RunOptions *made)
{
    for (ConfigKey key = 0; key < KEY_COUNT; key++) {
        const GPtrArray *settings = config_all(given->settings, key);
        for (guint i = 0; i < settings->len; i++)
            if (!has_setting(made->settings, settings->pdata[i]))
                return ((const Setting *)settings->pdata[i])->origin;
    }
    if (differs(given->config_path, made->config_path))
        return "--config";
    if (differs(given->push_branch, made->push_branch) && !given->pull_request)
        return "--push-branch";
    for (char **path = given->includes; path && *path; path++)
        if (!made->includes || !g_strv_contains((const char *const *)made->includes, *path))
            return "--include";
    if (given->nested && !made->nested)
        return "--nested-namespaces";
    return given->push && !made->push ? "--push" : NULL;
}

static bool check_fits(const json_t *thread, const RunOptions *given, const RunOptions *made,
                       GError **error)
{
    const char *id = json_get_string(thread, "id"), *flag = find_new_flag(given, made);
    if (flag)
        return fail(error, "thread %s was made without that %s; first: postern thread stop %s", id,
                    flag, id);
    g_autofree char *agent = preset_detect(given->settings, given->command);
    return !differs(agent, json_get_string(thread, "agent")) ||
           fail(error, "thread %s was made without --agent %s; first: postern thread stop %s", id,
                agent, id);
}

json_t *follow_up(const char *state, const json_t *thread, const RunFlags *flags,
                  const Observer *observer)
{
    const char *id = json_get_string(thread, "id");
    const RunOptions *options = &flags->options;
    g_auto(GStrv) argv = NULL;
    g_auto(RunFlags) made = {0};
    g_autoptr(GError) error = NULL;
    if (!thread_start_read_flags(state, id, &argv, &made))
        return NULL;
    gint64 began_us = g_get_monotonic_time();
    g_autoptr(Config) config = operator_config_load(made.options.config_path, NULL, &error);
    int status = config && check_fits(thread, options, &made.options, &error)
                     ? thread_start_command(state, id, options->command)
                     : -1;
    AUTO_CLOSE int lock = -1;
    Approvals approvals =
        config ? approvals_for(state, id, config, NULL, observer) : (Approvals){0};
    bool delivers = status == 0 && (options->apply || options->branch || options->pull_request);
    g_autoptr(json_t) record =
        error ? NULL
              : thread_settle(state, id, delivers ? &approvals : NULL, observer, &lock, &error);
    g_autoptr(GPtrArray) secrets = NULL;
    if (!record ||
        (options->pull_request &&
         !publication_load_secrets(state, record, options->pull_request, &secrets, &error))) {
        term_say("%s", error->message);
        return NULL;
    }
    approvals.secrets = secrets;
    json_object_del(record, "error");
    int exit_code = status ?: post_run_deliver_record(state, record, options, &approvals);
    record_set(record, "command_exit_code", json_integer(status));
    record_set(record, "exit_code", json_integer(exit_code));
    record_set(record, "duration_ms", json_integer((g_get_monotonic_time() - began_us) / 1000));
    return g_steal_pointer(&record);
}
