/* The life of a run. run_execute() takes these steps in order:
 *
 *  1. Work out the policy from the flags and the user's config (plan/run_policy.h).
 *  2. Lock a scratch directory, make a workspace for each repository, add the settings that the
 *     repository is trusted to make, and run its setup command (prepare.h).
 *  3. Start the edge and build the sandbox (assembly.h), then save the record as "running".
 *  4. Start the command, and supervise it until its last process is dead (monitor/supervise.h).
 *     Meanwhile other Postern commands can reach the run (monitor/run_service.h).
 *  5. Stop the edge, collect each workspace's change, and have the gate judge it.
 *  6. If the command succeeded and the gate passed, apply or publish as asked (post_run.h).
 *  7. Save the record, and only then remove the scratch directory (closing.h).
 *
 * A failure in steps 2 and 3 gives a failed record, and the command never starts. If this process
 * dies after step 3, the next Postern command finds the scratch directory unlocked and does step 5
 * (change/recovery.h). A thread has no command of its own: in step 4 it serves `thread exec` until
 * it goes idle, and its scratch directory stays. A setup command is a run within step 2. */
#include "run/run.h"

#include "base/fd.h"
#include "base/file.h"
#include "cache/cache.h"
#include "change/collect.h"
#include "change/conversation.h"
#include "policy/agents/login.h"
#include "run/assembly.h"
#include "run/closing.h"
#include "run/monitor/live_sync.h"
#include "run/monitor/obstacles.h"
#include "run/monitor/run_service.h"
#include "run/monitor/supervise.h"
#include "run/plan/run_policy.h"
#include "run/prepare.h"
#include "run/remembering.h"
#include "state/artifacts.h"
#include "state/full_disk.h"
#include "state/late_rules.h"
#include "state/record_file.h"
#include "state/thread_files.h"

#include <signal.h>

/* Builds the sandbox and supervises it to its end. Sets *exit_code to the command's status, or to
 * the code for the limit that ended the command. */
static bool run_command(Run *run, int *exit_code, GError **error)
{
    int output_fd = context_open_log(run, RUN_OUTPUT, error);
    if (output_fd < 0)
        return false;
    /* The log holds back text that may be the start of a secret, so a server's members, who watch
     * the log grow, could guess a secret byte by byte (base/values.h). On a worker the log
     * therefore looks only for the secrets that the run can read. The run cannot print the others
     * anyway. The service's clients, which log a thread's commands and judge a live change, get the
     * same list: on a person's machine, a command's arguments can bring any secret in. */
    g_autoptr(GPtrArray) exposed = context_exposed_secrets(run);
    const Launch *launch = run->launch;
    const GPtrArray *hidden = launch->assignment ? exposed : run->policy->secrets;
    g_autoptr(OutputLog) log = output_log_new(output_fd, hidden);
    if (launch->assignment)
        output_log_feed(log, launch->assignment->feed);
    bool is_thread = launch_is_thread(launch);
    g_autoptr(Streams) streams = streams_new(&run->identity, launch->mode == MODE_COMMAND,
                                             run->state, run->scratch->id, error);
    g_autoptr(Sandbox) sandbox = streams ? assembly_make_sandbox(run, streams, error) : NULL;
    g_autoptr(LiveSync) sync = NULL; /* is freed after the service */
    g_autoptr(RunService) service =
        sandbox ? run_service_new(run->scratch, sandbox, hidden,
                                  is_thread ? context_idle_ms(run) : 0, error)
                : NULL;
    if (!service || !remembering_start(run, error))
        return false;
    sync = live_sync_new(service, run->state, run->scratch->id, run->observer);
    prepare_announce(run);
    /* From here on, a crash leaves a run that the next command recovers. */
    if (!parts_save(run->state, run->parts, error) ||
        (run->monitor && !forge_monitor_start(run->monitor, error)) ||
        (run->record->sync.live && !live_sync_start(sync, error)))
        return false;

    run->started = true;
    run->tmpfs = sandbox_tmpfs(sandbox) ? g_array_ref(sandbox_tmpfs(sandbox)) : NULL;
    close_fd(&run->cache_hold);
    close_fd(&run->record_lock);
    if (is_thread)
        launch->thread.ready(run->scratch->id);
    CommandOutcome outcome = {0};
    const Task tasks[TASKS_MAX] = {
        run->approval_service ? approval_service_task(run->approval_service) : (Task){0},
        run_service_task(service), live_sync_task(sync), run_budget_start(run->budget),
        allow_service_start(run->allow_service, service, sandbox, run->edge)};
    if (!supervise(sandbox, run->edge, g_steal_pointer(&streams), log, run->observer, tasks,
                   &outcome, error))
        return false;
    run->was_asked_to_sleep = run_service_was_asked(service);
    const char *reached = reached_limit_name(outcome.ended_by ?: sandbox_kernel_limit(sandbox));
    run->record->command_exit_code = outcome.status;
    codec_set_text(&run->record->limit_reached, reached);
    obstacles_record(run, sandbox);
    /* A setup or a reviewer that was interrupted has not finished its work, even if it exits 0. */
    if (outcome.interrupted && outcome.status == 0 && outcome.ended_by == REACHED_NONE &&
        launch_is_internal(launch))
        *exit_code = 128 + SIGINT;
    else if (outcome.ended_by == REACHED_NONE)
        *exit_code = outcome.status;
    else
        *exit_code = outcome.ended_by == REACHED_TIME ? EXIT_TIMED_OUT : 128 + SIGKILL;
    return true;
}

/* While the sandbox was up, other processes may have collected or applied the run's change and
 * saved its records. Takes the lock, and copies what they wrote. */
static void merge_stored_records(Run *run)
{
    run->record_lock = record_lock(run->state, run->scratch->id, NULL);
    for (guint i = 0; i < run->parts->len; i++) {
        Record *record = part_at(run, i)->record;
        g_autoptr(Record) stored = record_load(run->state, record->id, NULL);
        if (stored)
            record_copy_part(record, stored, RECORD_LIVE | RECORD_APPLY | RECORD_TIP);
    }
}

/* Steps 2 to 6, once the scratch directory is locked. Returns Postern's exit code; a failure's
 * message goes in the record. */
static int run_and_deliver(Run *run)
{
    int exit_code = EXIT_FAILED;
    g_autoptr(GError) error = NULL;
    bool ran = prepare_run(run, &error) && assembly_start_helpers(run, &error) &&
               run_command(run, &exit_code, &error);
    if (!ran) {
        full_disk_explain(run->state, NULL, &error);
        codec_set_text(&run->record->error, error->message);
    }
    if (run->started) {
        run_budget_stop(run->budget);
        edge_finish(run->edge);
        record_add_network(run->state, run->record);
        late_rules_describe(run->state, run->record);
    }
    g_clear_pointer(&run->monitor, forge_monitor_free);
    g_clear_pointer(&run->approval_service, approval_service_free);
    bool goes_idle = run->launch->mode == MODE_WAKE_THREAD ||
                     (run->launch->mode == MODE_NEW_THREAD && run->started);
    if (run->started) {
        merge_stored_records(run);
        artifacts_collect(run->state, run->scratch, run->policy->secrets, run->record);
        conversation_close(run->state, run->record, run->policy->secrets, run->observer);
    }
    closing_clear_temporary_files(run);
    bool delivers = exit_code == 0 && run_spec_delivers(&run->launch->spec);
    for (guint i = 0; run->started && i < run->parts->len; i++) {
        const Part *part = part_at(run, i);
        if (part->workspace)
            collect_run(&(Collection){run->state, part->scratch, part->workspace,
                                      run->policy->secrets, run->observer,
                                      delivers ? &run->approvals : NULL},
                        part->record);
        record_add_ledger_and_approvals(run->state, part->record);
    }
    record_set_status(run->record,
                      goes_idle ? STATUS_IDLE
                      : ran     ? STATUS_FINISHED
                                : STATUS_FAILED,
                      NULL);
    if (run->started && run->record->sync.live)
        closing_apply_live(run);
    PostRun post = context_post_run(run);
    return exit_code == 0 ? post_run_deliver(&post) : exit_code;
}

/* If the agent's login has to go inside the sandbox, the user must agree to that first. */
static bool check_exposure(const Run *run, GError **error)
{
    const json_t *connection = run->policy->agent ? run->policy->agent->connection : NULL;
    const Observer *observer = run->observer;
    return !connection || !login_is_exposed(connection) ||
           observer->accept_exposure(run->launch->spec.accepts_exposure, error);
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
    g_auto(Run) run = context_new(state, launch, observer, run_execute);
    if (!(run.policy = run_policy_new(state, launch, error)) || !check_exposure(&run, error))
        return NULL;
    if (!prepare_directory(&run, error) || !make_run_dir(&run, error)) {
        full_disk_explain(state, NULL, error);
        return NULL;
    }

    run.record->exit_code = run_and_deliver(&run);
    json_int_t before_ms = MAX(run.record->duration_ms, 0);
    run.record->duration_ms = before_ms + (g_get_monotonic_time() - began_us) / 1000;
    if (!closing_save(&run, error))
        return NULL;

    remembering_finish(&run);
    closing_clean_up(&run);
    close_fd(&run.cache_hold);
    if (record_status_is(run.record, STATUS_IDLE))
        thread_mark_idle(run.scratch, run.started && !run.was_asked_to_sleep, NULL);
    else if (part_at(&run, 0)->workspace || (run.policy->root.key && !launch_is_internal(launch)))
        cache_trim_if_due(state, run.policy->config, observer);
    return g_steal_pointer(&part_at(&run, 0)->record);
}

/* Steps 1 and 2 alone. The scratch directory is then removed. */
static bool prepare_and_discard(Run *run, GError **error)
{
    if (!(run->policy = run_policy_new(run->state, run->launch, error)) ||
        !prepare_directory(run, error))
        return false;
    bool complete = prepare_policy(run, error);
    closing_clean_up(run);
    return complete;
}

Policy *run_resolve_policy(const char *state, const Launch *launch, const Observer *observer,
                           GError **error)
{
    g_auto(Run) run = context_new(state, launch, observer, NULL);
    return prepare_and_discard(&run, error) ? g_steal_pointer(&run.policy) : NULL;
}

Record *run_warm_cache(const char *state, const Launch *launch, const Observer *observer,
                       GError **error)
{
    g_auto(Run) run = context_new(state, launch, observer, run_execute);
    return prepare_and_discard(&run, error) ? g_steal_pointer(&part_at(&run, 0)->record) : NULL;
}
