#include "cli/follow_up.h"

#include "base/fd.h"
#include "cli/thread_start.h"
#include "policy/agents/preset.h"
#include "publish/publication.h"
#include "run/plan/run_policy.h"
#include "run/post_run.h"
#include "state/record_file.h"
#include "term/print.h"
#include "thread/thread.h"

/* A thread's sandbox is fixed when the thread starts. Fails if the options `given` now ask for
 * something that the options it was `made` with did not. */
static bool check_flags_match(const Record *thread, const RunSpec *given, const RunSpec *made,
                              GError **error)
{
    const char *id = thread->id;
    bool renames = given->name && g_strcmp0(given->name, thread->name) != 0;
    g_autofree char *flag = renames ? g_strdup("--name") : run_spec_find_new_flag(given, made);
    if (flag)
        return fail(error,
                    "thread %s was started without that %s, which cannot be added now; to continue "
                    "in a new sandbox, first: postern thread stop %s",
                    id, flag, id);
    g_autofree char *agent = preset_detect(given->settings, given->command);
    return !agent || g_strcmp0(agent, thread->agent) == 0 ||
           fail(error,
                "thread %s was started without --agent %s, which cannot be added now; to continue "
                "in a new sandbox, first: postern thread stop %s",
                id, agent, id);
}

Record *follow_up(const char *state, const Record *thread, const RunSpec *spec,
                  const Observer *observer)
{
    const char *id = thread->id;
    g_auto(RunSpec) made = {0};
    g_autoptr(GError) error = NULL;
    if (!thread_start_read_flags(state, id, &made))
        return NULL;
    gint64 began_us = g_get_monotonic_time();
    g_autoptr(Config) config = operator_config_load(made.config_path, NULL, &error);
    int status = config && check_flags_match(thread, spec, &made, &error)
                     ? thread_start_command(state, id, spec->command)
                     : -1;
    AUTO_CLOSE int lock = -1;
    Approvals approvals =
        config ? approvals_for(state, id, config, NULL, observer) : (Approvals){0};
    bool delivers = status == 0 && run_spec_delivers(spec);
    g_autoptr(Record) record = error ? NULL
                                     : live_change_collect(state, id, delivers ? &approvals : NULL,
                                                           observer, &lock, &error);
    g_autoptr(GPtrArray) secrets = NULL;
    if (!record || (spec->publish &&
                    !publication_load_secrets(state, record, spec->publish, &secrets, &error))) {
        term_say("%s", error->message);
        return NULL;
    }
    approvals.secrets = secrets;
    codec_set_text(&record->error, NULL);
    int exit_code = status ?: post_run_deliver_record(state, record, spec, &approvals);
    record->command_exit_code = status;
    record->exit_code = exit_code;
    record->duration_ms = (g_get_monotonic_time() - began_us) / 1000;
    return g_steal_pointer(&record);
}
