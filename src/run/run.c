#include "run/run.h"

#include "base/fd.h"
#include "base/file.h"
#include "cache/cache.h"
#include "cache/root_store.h"
#include "change/collect.h"
#include "credentials/run_secrets.h"
#include "credentials/stored_secrets.h"
#include "policy/agents/login.h"
#include "policy/config/profile.h"
#include "policy/config/team_settings.h"
#include "policy/config/trust.h"
#include "policy/egress/approval_rules.h"
#include "policy/project_history.h"
#include "publish/publication.h"
#include "run/assembly.h"
#include "run/closing.h"
#include "run/monitor/supervise.h"
#include "run/monitor/thread_service.h"
#include "run/plan/continuation.h"
#include "run/plan/run_policy.h"
#include "run/post_run.h"
#include "state/artifacts.h"
#include "state/full_disk.h"
#include "state/record_file.h"
#include "state/thread_files.h"
#include "state/undo_log.h"
#include "workspace/layer.h"

#include <signal.h>

enum {
    THREAD_IDLE_MS = 30 * 60 * 1000,
};

#define RUN_OF(state, launch, observer, setup)                                              \
    {                                                                                       \
        state, launch, observer, .cache_hold = -1, .thread_lock = -1, .with_setup = (setup) \
    }

static void run_clear(Run *run)
{
    g_clear_pointer(&run->edge, edge_free);
    forge_monitor_free(run->monitor);
    approval_service_free(run->desk);
    g_clear_pointer(&run->parts, g_ptr_array_unref);
    renewal_free(run->renewal);
    policy_free(run->policy);
    json_decref(run->forge.settings);
    g_free(run->branch);
    g_free(run->authority);
    close_fd(&run->cache_hold);
    close_fd(&run->thread_lock);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static uint64_t idle_ms(const Run *run)
{
    return config_number(run->policy->config, KEY_THREAD_IDLE) ?: THREAD_IDLE_MS;
}

static void describe_request(Run *run)
{
    Record *record = run->record;
    const Launch *launch = run->launch;
    for (char **word = launch->spec.command; *word; word++) {
        g_autofree char *clean = output_log_redact(run->policy->secrets, *word);
        codec_add_text(&record->command, clean);
    }
    g_autoptr(GPtrArray) exposed = assembly_exposed_secrets(run);
    record->exposed_secrets = exposed->len;
    for (guint i = 0; i < exposed->len; i++) {
        const char *name = secret_name(exposed->pdata[i]);
        if ((g_environ_getenv(run->policy->env, name) || assembly_was_exposed(run, name)) &&
            !g_strv_contains((const char *const *)record->exposed_variables, name))
            codec_add_text(&record->exposed_variables, name);
    }
    if (launch_is_internal(launch))
        record->purpose = launch->mode == MODE_SETUP ? PURPOSE_SETUP : PURPOSE_REVIEW;
    if (launch->earlier)
        codec_set_text(&record->continues, launch->earlier->id);
    if (launch_is_thread(launch))
        record->thread.idle_ms = (json_int_t)idle_ms(run);
    run_policy_describe(run->policy, record);
    codec_set_json(&record->forge, json_incref(run->forge.settings));
    parts_describe(run->parts);
}

static bool grant_stored(const Run *run, GError **error)
{
    const Launch *launch = run->launch;
    const Assignment *assignment = launch->assignment;
    Policy *policy = run->policy;
    g_autofree char *scope =
        policy->git_dir ? stored_repo_scope(policy->origin, policy->git_dir) : NULL;
    return launch_is_internal(launch) ||
           (stored_grant_variables(launch->credentials, run->state, policy,
                                   run->launch->spec.project, scope, error) &&
            stored_grant_servers(launch->credentials, run->state, policy, error) &&
            (!assignment || !assignment->scope ||
             project_history_grant(policy, assignment->server, assignment->scope, error)) &&
            team_settings_check(policy, error));
}

static bool settle_isolation(Run *run, GError **error)
{
    if (run->launch->mode != MODE_SETUP)
        return isolation_settle(run->policy->config, &run->policy->isolation, error);
    run->policy->isolation = *run->launch->internal.isolation;
    return true;
}

static bool open_root(Run *run, GError **error)
{
    Policy *policy = run->policy;
    const Setting *wanted = rootfs_wanted(policy->config);
    if (!wanted)
        return true;
    if (isolation_is_unconfined(policy->isolation.kind))
        return fail(error,
                    "%s: with isolation local, a run has the host's root\n"
                    "choose another isolation, or add --rootfs " ROOTFS_NONE,
                    wanted->origin);
    return (run->cache_hold >= 0 || (run->cache_hold = cache_hold(run->state, error)) >= 0) &&
           root_store_open(run->state, run->launch->credentials->private_dir, policy->config,
                           run->with_setup ? run->observer : NULL, &policy->root, error);
}

static bool complete_policy(Run *run, GError **error)
{
    const char *pushed =
        run->launch->spec.push || profile_has(run->policy->config, "push") ? run->branch : NULL;
    PartsSetting setting = {
        run->state,     run->launch, run->policy,   &run->forge,
        &run->identity, pushed,      run->observer, run->with_setup ? run_execute : NULL};
    isolation_add_project(run->policy->config, run->policy->config, run->launch->spec.project);
    const Record *before = run->launch->earlier ?: run->record;
    isolation_inherit(run->policy->config, before->id, before->isolation);
    if (!remote_check_branch(span_of(run->branch), error) ||
        ((run->launch->spec.repos || run->launch->spec.project) &&
         (run->cache_hold = cache_hold(run->state, error)) < 0) ||
        !identity_choose(&run->identity, error) || !parts_open(run->parts, &setting, error) ||
        !settle_isolation(run, error) || !open_root(run, error))
        return false;
    g_autoptr(GPtrArray) remotes = parts_remotes(run->parts);
    if (pushed && remotes->len == 0)
        return fail(error, "--push needs a remote named origin, with a host name in its URL");
    if (!grant_stored(run, error) || !approval_rules_grant(run->policy, error) ||
        !access_grant(run->policy, remotes, pushed, error))
        return false;
    tool_policy_install(run->policy);
    approval_rules_warn(run->policy);
    return true;
}

static PostRun post_run_of(const Run *run)
{
    return (PostRun){run->state,    &run->launch->spec,
                     run->parts,    &run->forge,
                     run->branch,   &run->approvals,
                     run->observer, run->policy->access && run->policy->access->branch};
}

static bool furnish(const Run *run, GError **error)
{
    const Isolation *isolation = &run->policy->isolation;
    bool stat_differs = isolation_changes_file_stat(isolation);
    for (guint i = 0; stat_differs && i < run->parts->len; i++) {
        const Workspace *workspace = part_at(run, i)->workspace;
        if (workspace && !workspace_relax_stat(workspace, error))
            return false;
    }
    const Record *earlier = run->launch->earlier;
    if (earlier && !continuation_take_over(run->state, run->launch, run->record, run->policy,
                                           part_at(run, 0)->workspace, error))
        return false;
    for (guint i = 0; i < run->parts->len; i++)
        if (!layer_check_clear(part_at(run, i)->record->setup, part_at(run, i)->workspace, error))
            return false;
    return true;
}

/* A run goes on even if its secrets cannot be kept, since its own check has the values in memory.
 * Only a later check then fails. */
static void keep_secrets(const Run *run)
{
    g_autoptr(GPtrArray) exposed = assembly_exposed_secrets(run);
    Vault vault = {run->state, run->policy->config};
    for (guint i = 0; exposed->len > 0 && i < run->parts->len; i++) {
        const Part *part = part_at(run, i);
        g_autoptr(GError) error = NULL;
        if (!part->workspace ||
            run->launch->credentials->keep_run_secrets(&vault, part->scratch->id, exposed, &error))
            continue;
        g_prefix_error(&error, "if this run is interrupted, its work cannot be checked, because "
                               "its secrets cannot be kept: ");
        observer_say(run->observer, NOTICE_WARNING, "%s", error->message);
        return;
    }
}

static bool prepare(Run *run, GError **error)
{
    bool wakes = run->launch->mode == MODE_WAKE_THREAD;
    const Record *earlier = wakes ? run->record : run->launch->earlier;
    bool complete = complete_policy(run, error) &&
                    (wakes ? continuation_check_waking(run->record, run->policy,
                                                       run->launch->credentials, error)
                           : furnish(run, error)) &&
                    run_secrets_add_earlier(run->state, earlier, run->policy->secrets, error);
    if (complete || !wakes)
        describe_request(run);
    PostRun outlet = post_run_of(run);
    if (!complete || !post_run_prepare(&outlet, error))
        return false;
    keep_secrets(run);
    run->limits = run_policy_limits(run->policy);
    if (isolation_is_unconfined(run->policy->isolation.kind))
        observer_say(run->observer, NOTICE_WARNING, "%s", ISOLATION_LOCAL_WARNING);
    for (guint i = 0; i < run->policy->warnings->len; i++)
        observer_say(run->observer, NOTICE_INFO, "%s", (char *)run->policy->warnings->pdata[i]);
    g_autofree char *waiting = trust_notice(run->policy);
    if (waiting)
        observer_say(run->observer, NOTICE_INFO, "%s", waiting);
    return true;
}

static bool run_command(Run *run, int *exit_code, GError **error)
{
    int output_fd = assembly_open_log(run, RUN_OUTPUT, error);
    if (output_fd < 0)
        return false;
    /* A server's members watch the log as it grows, and what it holds back would tell them a
     * brokered value byte by byte (base/values.h). The run cannot print those anyway. */
    g_autoptr(GPtrArray) exposed = assembly_exposed_secrets(run);
    const Launch *launch = run->launch;
    g_autoptr(OutputLog) log =
        output_log_new(output_fd, launch->assignment ? exposed : run->policy->secrets);
    if (launch->assignment)
        output_log_feed(log, launch->assignment->feed);
    bool is_thread = launch_is_thread(launch);
    g_autoptr(Streams) streams = streams_new(&run->identity, launch->mode == MODE_COMMAND, error);
    g_autoptr(Sandbox) sandbox = streams ? assembly_make_sandbox(run, streams, error) : NULL;
    g_autoptr(ThreadService) host =
        sandbox && is_thread &&
                (launch->mode == MODE_WAKE_THREAD ||
                 thread_save_recipe(run->scratch, launch->thread.recipe, error))
            ? thread_service_new(run->scratch, sandbox, exposed, idle_ms(run), error)
            : NULL;
    if (!sandbox || (is_thread && !host))
        return false;
    /* From here on, a crash leaves a run that the next command recovers. */
    if (!parts_save(run->state, run->parts, error) ||
        (run->monitor && !forge_monitor_start(run->monitor, error)))
        return false;

    run->started = true;
    run->tmpfs = sandbox_tmpfs(sandbox) ? g_array_ref(sandbox_tmpfs(sandbox)) : NULL;
    close_fd(&run->cache_hold);
    close_fd(&run->thread_lock);
    if (is_thread)
        launch->thread.ready(run->scratch->id);
    Outcome outcome = {0};
    const Task tasks[TASKS_MAX] = {run->desk ? approval_service_task(run->desk) : (Task){0},
                                   host ? thread_service_task(host) : (Task){0}};
    if (!supervise(sandbox, run->edge, g_steal_pointer(&streams), log, run->observer, tasks,
                   &outcome, error))
        return false;
    run->was_asked_to_sleep = host && thread_service_was_asked(host);
    const char *reached = reached_limit_name(outcome.ended_by ?: sandbox_kernel_limit(sandbox));
    run->record->command_exit_code = outcome.status;
    codec_set_text(&run->record->limit_reached, reached);
    /* What a setup or a reviewer leaves when it is told to end is not its whole work. */
    if (outcome.interrupted && outcome.status == 0 && outcome.ended_by == REACHED_NONE &&
        launch_is_internal(launch))
        *exit_code = 128 + SIGINT;
    else if (outcome.ended_by == REACHED_NONE)
        *exit_code = outcome.status;
    else
        *exit_code = outcome.ended_by == REACHED_TIME ? EXIT_TIMED_OUT : 128 + SIGKILL;
    return true;
}

/* Others may have applied its change while it was up. */
static void catch_up_with_thread(Run *run)
{
    run->thread_lock = thread_lock(run->state, run->scratch->id, NULL);
    g_autoptr(Record) stored = record_load(run->state, run->scratch->id, NULL);
    if (stored)
        record_copy_part(run->record, stored, RECORD_LIVE | RECORD_APPLY | RECORD_TIP);
    record_add_network(run->state, run->record);
}

static void add_usage(Record *record, json_t *usage)
{
    const json_t *before = record->usage;
    json_t *sum = json_deep_copy(usage ?: before), *value;
    const char *name;
    json_object_foreach (usage ? sum : NULL, name, value)
        json_integer_set(value, json_integer_value(value) + json_get_integer(before, name));
    codec_set_json(&record->usage, sum);
}

static int perform(Run *run)
{
    int exit_code = EXIT_FAILED;
    g_autoptr(GError) error = NULL;
    bool ran = prepare(run, &error) && assembly_start_helpers(run, &error) &&
               run_command(run, &exit_code, &error);
    if (!ran) {
        full_disk_explain(run->state, NULL, &error);
        codec_set_text(&run->record->error, error->message);
    }
    if (run->started) {
        codec_set_json(&run->record->network, edge_finish(run->edge));
        add_usage(run->record, edge_usage(run->edge));
    }
    g_clear_pointer(&run->monitor, forge_monitor_free);
    g_clear_pointer(&run->desk, approval_service_free);
    bool rests = run->launch->mode == MODE_WAKE_THREAD ||
                 (run->launch->mode == MODE_NEW_THREAD && run->started);
    if (rests && run->started)
        catch_up_with_thread(run);
    if (run->started)
        artifacts_collect(run->state, run->scratch, run->policy->secrets, run->record);
    closing_clear_temporary_files(run);
    bool delivers = exit_code == 0 && run_spec_delivers(&run->launch->spec);
    for (guint i = 0; run->started && i < run->parts->len; i++) {
        const Part *part = part_at(run, i);
        if (part->workspace)
            collect_run(&(Collection){run->state, part->scratch, part->workspace,
                                      run->policy->secrets, run->observer,
                                      delivers ? &run->approvals : NULL},
                        part->record);
        record_add_outside(run->state, part->record);
    }
    record_set_status(run->record,
                      rests ? STATUS_IDLE
                      : ran ? STATUS_FINISHED
                            : STATUS_FAILED,
                      NULL);
    PostRun outlet = post_run_of(run);
    return exit_code == 0 ? post_run_deliver(&outlet) : exit_code;
}

static bool check_exposure(const Run *run, GError **error)
{
    const json_t *connection = run->policy->agent ? run->policy->agent->connection : NULL;
    const Observer *observer = run->observer;
    return !connection || !login_is_exposed(connection) ||
           observer->accept_exposure(run->launch->spec.accepts_exposure, error);
}

static bool begin(Run *run, GError **error)
{
    const Launch *launch = run->launch;
    run->parts =
        launch->mode == MODE_WAKE_THREAD
            ? parts_resume(run->state, launch->thread.id, &run->thread_lock, error)
            : parts_new(run->state, launch->assignment ? launch->assignment->id : NULL, error);
    if (!run->parts)
        return false;
    run->scratch = part_at(run, 0)->scratch;
    run->record = part_at(run, 0)->record;
    run->forge =
        (Forge){launch->credentials->forge_settings(launch->credentials, run->policy->config),
                run->scratch->path};
    run->approvals = approvals_for(run->state, run->scratch->id, run->policy->config,
                                   run->policy->secrets, run->observer);
    run->branch =
        g_strdup(run->launch->spec.push_branch ?: continuation_branch(run->launch->earlier))
            ?: publication_default_branch(run->scratch->id);
    return true;
}

static bool make_run_dir(const Run *run, GError **error)
{
    g_autofree char *run_dir = state_run_path(run->state, run->scratch->id, NULL);
    return file_make_dirs(run_dir, error);
}

Record *run_execute(const char *state, const Launch *launch, const Observer *observer,
                    GError **error)
{
    gint64 began_us = g_get_monotonic_time();
    g_auto(Run) run = RUN_OF(state, launch, observer, true);
    if (!(run.policy = run_policy_new(state, launch, error)) || !check_exposure(&run, error))
        return NULL;
    if (!begin(&run, error) || !make_run_dir(&run, error)) {
        full_disk_explain(state, NULL, error);
        return NULL;
    }

    run.record->exit_code = perform(&run);
    json_int_t before_ms = MAX(run.record->duration_ms, 0);
    run.record->duration_ms = before_ms + (g_get_monotonic_time() - began_us) / 1000;
    if (!closing_save(&run, error))
        return NULL;

    closing_clean_up(&run);
    close_fd(&run.cache_hold);
    if (record_status_is(run.record, STATUS_IDLE))
        thread_mark_idle(run.scratch, run.started && !run.was_asked_to_sleep, NULL);
    else if (part_at(&run, 0)->workspace || (run.policy->root.key && !launch_is_internal(launch)))
        cache_trim_if_due(state, run.policy->config, observer);
    return g_steal_pointer(&part_at(&run, 0)->record);
}

static bool rehearse(Run *run, GError **error)
{
    if (!(run->policy = run_policy_new(run->state, run->launch, error)) || !begin(run, error))
        return false;
    bool complete = complete_policy(run, error);
    closing_clean_up(run);
    return complete;
}

Policy *run_rehearse(const char *state, const Launch *launch, const Observer *observer,
                     GError **error)
{
    g_auto(Run) run = RUN_OF(state, launch, observer, false);
    return rehearse(&run, error) ? g_steal_pointer(&run.policy) : NULL;
}

Record *run_warm(const char *state, const Launch *launch, const Observer *observer, GError **error)
{
    g_auto(Run) run = RUN_OF(state, launch, observer, true);
    return rehearse(&run, error) ? g_steal_pointer(&part_at(&run, 0)->record) : NULL;
}
