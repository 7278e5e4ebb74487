#include "run/prepare.h"

#include "cache/cache.h"
#include "cache/root_store.h"
#include "credentials/run_secrets.h"
#include "credentials/stored_secrets.h"
#include "policy/config/profile.h"
#include "policy/config/team_settings.h"
#include "policy/config/trust.h"
#include "policy/egress/approval_rules.h"
#include "policy/project_history.h"
#include "publish/publication.h"
#include "run/plan/continuation.h"
#include "run/plan/registry_logins.h"
#include "run/plan/run_policy.h"
#include "run/remembering.h"
#include "state/thread_files.h"
#include "sync/carry.h"
#include "workspace/layer.h"

enum {
    ANNOUNCED_MAX = 80
};

bool prepare_directory(Run *run, GError **error)
{
    const Launch *launch = run->launch;
    run->parts =
        launch->mode == MODE_WAKE_THREAD
            ? parts_resume(run->state, launch->thread.id, &run->record_lock, error)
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

/* Fills in the part of the record that says what was asked for and what the run is allowed. */
static void describe_request(Run *run)
{
    Record *record = run->record;
    const Launch *launch = run->launch;
    for (char **word = launch->spec.command; *word; word++) {
        g_autofree char *clean = output_log_redact(run->policy->secrets, *word);
        codec_add_text(&record->command, clean);
    }
    g_autoptr(GPtrArray) exposed = context_exposed_secrets(run);
    record->exposed_secrets = exposed->len;
    for (guint i = 0; i < exposed->len; i++) {
        const char *name = secret_name(exposed->pdata[i]);
        if ((g_environ_getenv(run->policy->env, name) || context_was_exposed(run, name)) &&
            !g_strv_contains((const char *const *)record->exposed_variables, name))
            codec_add_text(&record->exposed_variables, name);
    }
    if (launch_is_internal(launch))
        record->purpose = launch->mode == MODE_SETUP ? PURPOSE_SETUP : PURPOSE_REVIEW;
    if (launch->earlier)
        codec_set_text(&record->continues, launch->earlier->id);
    if (launch_is_thread(launch))
        record->thread.idle_ms = (json_int_t)context_idle_ms(run);
    run_policy_describe(run->policy, record);
    codec_set_json(&record->forge, json_incref(run->forge.settings));
    parts_link_records(run->parts);
}

static bool grant_stored_secrets(const Run *run, GError **error)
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

static bool choose_isolation(Run *run, GError **error)
{
    if (run->launch->mode != MODE_SETUP)
        return isolation_settle(run->policy->config, &run->policy->isolation, error);
    run->policy->isolation = *run->launch->internal.isolation;
    return true;
}

/* Opens the root file system that --rootfs or the config names, if there is one. */
static bool open_root(Run *run, GError **error)
{
    Policy *policy = run->policy;
    const Setting *wanted = rootfs_wanted(policy->config);
    if (!wanted)
        return true;
    if (isolation_is_unconfined(policy->isolation.kind))
        return fail(error,
                    "%s: with isolation local, a run has the host's root file system and cannot be "
                    "given another\n"
                    "choose another isolation, or add --rootfs " ROOTFS_NONE,
                    wanted->origin);
    return (run->cache_hold >= 0 || (run->cache_hold = cache_hold(run->state, error)) >= 0) &&
           root_store_open(run->state, run->launch->credentials->private_dir, policy->config,
                           run->execute_setup ? run->observer : NULL, &policy->root, error);
}

static Personal *gather_personal(const Run *run)
{
    if (!config_number(run->policy->config, KEY_PERSONAL))
        return NULL;
    char **repos = run->launch->spec.repos;
    bool has_work_tree =
        repos && !run->launch->spec.project && !profile_repository_is(run->policy->config, "none");
    g_autofree char *dir = has_work_tree ? realpath(repos[0], NULL) : NULL;
    return personal_gather(run->policy, dir);
}

bool prepare_policy(Run *run, GError **error)
{
    run->personal = gather_personal(run);
    const char *pushed =
        run->launch->spec.push || profile_has(run->policy->config, "push") ? run->branch : NULL;
    PartsOptions options = {
        run->state,    run->launch,        run->policy,
        &run->forge,   &run->identity,     pushed,
        run->observer, run->execute_setup, run->personal ? run->personal->includes : NULL};
    isolation_add_project(run->policy->config, run->policy->config, run->launch->spec.project);
    const Record *before = run->launch->earlier ?: run->record;
    isolation_inherit(run->policy->config, before->id, before->isolation);
    if (!remote_check_branch(span_of(run->branch), error) ||
        ((run->launch->spec.repos || run->launch->spec.project) &&
         (run->cache_hold = cache_hold(run->state, error)) < 0) ||
        !identity_choose(&run->identity, error) || !parts_open(run->parts, &options, error) ||
        !choose_isolation(run, error) || !open_root(run, error))
        return false;
    g_autoptr(GPtrArray) remotes = parts_remotes(run->parts);
    if (pushed && remotes->len == 0)
        return fail(error, "--push needs a remote named origin, with a host name in its URL");
    if (!grant_stored_secrets(run, error) || !approval_rules_grant(run->policy, error) ||
        !access_grant(run->policy, remotes, pushed, error) ||
        !registry_logins_grant(run->policy, run->launch, error))
        return false;
    tool_policy_install(run->policy);
    approval_rules_warn(run->policy);
    return !run->personal || personal_add_settings(run->personal, error);
}

/* Makes the last changes to new workspaces, which depend on the complete policy. */
static bool finish_workspaces(const Run *run, GError **error)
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

/* Stores the secret values that the run can read, so that the gate can still look for them if this
 * process dies. The first part's also get `of_options`. A failure is only a warning, because this
 * process has the values in memory. */
static bool keep_secrets(const Run *run, GPtrArray *of_options)
{
    g_autoptr(GPtrArray) exposed = context_exposed_secrets(run);
    Vault vault = {run->state, run->policy->config};
    for (guint i = 0; i < run->parts->len; i++) {
        const Part *part = part_at(run, i);
        bool has_work = part->workspace || run->policy->agent || run->launch->earlier;
        g_autoptr(GPtrArray) values = g_ptr_array_new();
        if (i == 0)
            g_ptr_array_extend(values, of_options, NULL, NULL);
        if (has_work || values->len > 0)
            g_ptr_array_extend(values, exposed, NULL, NULL);
        g_autoptr(GError) error = NULL;
        if (values->len == 0 ||
            run->launch->credentials->keep_run_secrets(&vault, part->scratch->id, values, &error))
            continue;
        observer_say(run->observer, NOTICE_WARNING, "%s cannot be kept: %s",
                     exposed->len > 0 ? "if this run is interrupted, its work cannot be checked, "
                                        "because its secrets"
                                      : "to resume this run, you will have to set the variables of "
                                        "--env, because their values",
                     error->message);
        return false;
    }
    return true;
}

static void announce(const Run *run, const char *verb, const GPtrArray *phrases)
{
    g_autoptr(GString) line = g_string_new(verb);
    for (guint i = 0; i < MIN(phrases->len, ANNOUNCED_MAX); i++)
        g_string_append_printf(line, "%s %s", i ? "," : ":", (char *)phrases->pdata[i]);
    if (phrases->len > ANNOUNCED_MAX)
        g_string_append_printf(line, ", and %u more", phrases->len - ANNOUNCED_MAX);
    if (phrases->len > 0)
        observer_say(run->observer, NOTICE_INFO, "%s", line->str);
}

void prepare_announce(const Run *run)
{
    announce(run, "brought in", run->policy->brought);
    announce(run, "left out", run->policy->left);
}

bool prepare_run(Run *run, GError **error)
{
    bool is_waking = run->launch->mode == MODE_WAKE_THREAD;
    const Record *earlier = is_waking ? run->record : run->launch->earlier;
    bool complete = prepare_policy(run, error) &&
                    (is_waking ? continuation_check_waking(run->record, run->policy,
                                                           run->launch->credentials, error)
                               : finish_workspaces(run, error)) &&
                    run_secrets_add_earlier(run->state, earlier, run->policy->secrets, error);
    /* A thread that cannot be resumed keeps the description that it had. */
    if (complete || !is_waking)
        describe_request(run);
    PostRun post = context_post_run(run);
    g_autoptr(GPtrArray) of_options = secret_list_new();
    if (!complete || !post_run_prepare(&post, error) || !remembering_prepare(run, error) ||
        !remembering_store_request(run, of_options, error))
        return false;
    run->record->sync.live |= run->launch->spec.live && !is_waking;
    if (run->record->sync.live && !carry_check_possible(run->record, error))
        return fail_prefix(error, "--live: ");
    if (keep_secrets(run, of_options) && is_waking)
        thread_remove_command_line(run->scratch);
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
