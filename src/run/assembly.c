#include "run/assembly.h"

#include "base/fd.h"
#include "change/agent_history.h"
#include "isolation/backend.h"
#include "run/inside/contents.h"
#include "run/inside/package_caches.h"
#include "run/inside/sockets.h"
#include "run/monitor/limit_report.h"
#include "run/plan/dependencies.h"
#include "run/setup.h"
#include "state/artifacts.h"
#include "state/cleanup.h"
#include "workspace/folders.h"

static bool make_forge_monitor(Run *run, GError **error)
{
    ForgeMonitorOptions options = {run->state,
                                   run->policy,
                                   run->parts,
                                   run->forge.settings,
                                   run->launch->spec.project,
                                   run->launch->spec.config_path,
                                   run->observer,
                                   &run->approvals};
    return run->policy->access->identity == IDENTITY_NONE ||
           (run->monitor = forge_monitor_new(&options, error));
}

static bool make_approval_service(Run *run, GError **error)
{
    const Policy *policy = run->policy;
    bool asks =
        config_get(policy->config, KEY_ASK_HOSTS) || config_get(policy->config, KEY_ASK_COMMANDS);
    for (size_t i = 0; i < json_array_size(policy->mcp); i++)
        asks |= json_object_get(json_array_get(policy->mcp, i), "ask") != NULL;
    return !asks || (run->approval_service = approval_service_new(&run->approvals, error));
}

static bool make_allow_service(Run *run, GError **error)
{
    return run->launch->assignment || launch_is_internal(run->launch) ||
           (run->allow_service =
                allow_service_new(run->state, run->scratch->id, run->policy, run->observer, error));
}

/* The edge starts before the sandbox, so that it loads while the sandbox is being built. */
static bool start_edge(Run *run, GError **error)
{
    g_autofree char *ca_dir = g_build_filename(run->state, "ca", NULL);
    if (!(run->ca_pem = edge_ca_certificate(ca_dir, error)))
        return false;
    AUTO_CLOSE int log_fd = context_open_log(run, RUN_DECISIONS, error);
    g_auto(GStrv) upstream_cas = config_texts(run->policy->config, KEY_UPSTREAM_CAS);
    g_autoptr(json_t) agent = agent_grant_for_edge(run->policy);
    run->renewal = renewal_new(run->launch->credentials, run->state, run->policy);
    /* The edge also gets the secrets that the run can read, to keep them out of its log: the run
     * could put one in a URL. */
    g_autoptr(GPtrArray) secrets = context_exposed_secrets(run);
    g_ptr_array_extend(secrets, run->policy->brokered, NULL, NULL);
    EdgeOptions options = {.egress = run->policy->egress,
                           .takes_rules = run->allow_service != NULL,
                           .access = run->policy->access,
                           .asks = run->policy->asks,
                           .mcp = run->policy->mcp,
                           .approvals_fd = run->approval_service
                                               ? approval_service_edge_fd(run->approval_service)
                                               : -1,
                           .door = run->monitor ? forge_monitor_door(run->monitor) : NULL,
                           .secrets = secrets,
                           .ca_dir = ca_dir,
                           .upstream_cas = (const char *const *)upstream_cas,
                           .log_fd = log_fd,
                           .tally_fd = run_budget_tally_fd(run->budget),
                           .usage = run_budget_usage(run->budget),
                           .agent = agent,
                           .renew = renewal_serve,
                           .renewal = run->renewal};
    return log_fd >= 0 && (run->edge = edge_start(&options, error));
}

bool assembly_start_helpers(Run *run, GError **error)
{
    return (run->budget = run_budget_new(run->state, run->launch, run->record, error)) &&
           make_allow_service(run, error) && make_forge_monitor(run, error) &&
           make_approval_service(run, error) && start_edge(run, error);
}

/* Adds what the user's dependencies need from outside the work tree. With isolation local, the run
 * has all of the host already. */
static bool add_host_dependencies(const Run *run, const ContentsOptions *options,
                                  const char *caches_dir, Contents *contents, GError **error)
{
    if (isolation_is_unconfined(run->policy->isolation.kind))
        return true;
    for (const Workspace *const *each = options->workspaces; *each; each++)
        dependencies_expose_interpreters(run->policy, *each, contents->mounts);
    PackageCaches caches = {run->policy, &run->identity, run->state, caches_dir,
                            run->record->setup != NULL};
    return !run->personal || package_caches_add(&caches, contents, error);
}

Sandbox *assembly_make_sandbox(const Run *run, const Streams *streams, GError **error)
{
    g_autofree char *disk_dir = scratch_path(run->scratch, SCRATCH_DISK);
    g_auto(GStrv) exposed = config_texts(run->policy->config, KEY_MOUNTS);
    g_autofree const Workspace **workspaces = g_new0(const Workspace *, run->parts->len + 1);
    bool is_internal = launch_is_internal(run->launch), is_thread = launch_is_thread(run->launch);
    const InternalRun *internal = &run->launch->internal;
    g_autofree char *own_history = state_run_path(run->state, run->scratch->id, RUN_HISTORY);
    g_autoptr(json_t) history =
        is_internal ? json_object()
                    : history_prepare(own_history, run->policy, &run->identity, error);
    g_autofree char *caches_dir = scratch_path(run->scratch, SCRATCH_CACHES);
    g_autofree char *over_caches = g_build_filename(caches_dir, PACKAGE_CACHES_WRITTEN, NULL);
    g_autoptr(GStrvBuilder) written_dirs = g_strv_builder_new();
    g_strv_builder_add_many(written_dirs, disk_dir, own_history, over_caches, internal->written_dir,
                            NULL);
    g_autoptr(MountPlan) layers = mount_plan_new();
    for (guint i = 0; i < run->parts->len && part_at(run, i)->workspace; i++) {
        const Part *part = part_at(run, i);
        g_autofree char *over_layer = scratch_path(part->scratch, SCRATCH_LAYER);
        g_autofree char *over_folders = folders_written_dir(part->workspace);
        workspaces[i] = part->workspace;
        g_strv_builder_add_many(written_dirs, workspace_written_dir(part->workspace), over_layer,
                                over_folders, NULL);
        setup_add_mounts(run->state, part->scratch, part->workspace, part->record,
                         i == 0 ? INSIDE_CACHE : NULL, layers);
        if (history && !dependencies_add_mounts(run->policy, part->workspace, layers, error))
            return NULL;
    }
    g_auto(GStrv) written = g_strv_builder_end(written_dirs);
    ContentsOptions wanted = {.policy = run->policy,
                              .personal = run->personal,
                              .observer = run->observer,
                              .workspaces = workspaces,
                              .command =
                                  is_internal ? internal->program : run->launch->spec.command[0],
                              .history = history,
                              .mounts = internal->mounts ?: layers,
                              .cwd = internal->cwd,
                              .exposed = exposed,
                              .state = run->launch->credentials->private_dir ?: run->state,
                              .disk_dir = disk_dir,
                              .ca_pem = run->ca_pem,
                              .nested = run->launch->spec.nested};
    g_auto(Contents) contents = {0};
    g_autofree char *artifacts_dir = g_build_filename(disk_dir, ARTIFACTS_DIR, NULL);
    if (!history || !identity_make_dir(&run->identity, disk_dir, error) ||
        !identity_make_dir(&run->identity, artifacts_dir, error) ||
        !contents_plan(&wanted, &contents, error) ||
        !add_host_dependencies(run, &wanted, caches_dir, &contents, error))
        return NULL;

    if (is_thread)
        contents.env = g_environ_setenv(contents.env, "PWD", contents.cwd, TRUE);
    g_autoptr(GArray) ports = sockets_inner_ports(run->policy->egress);
    g_autofree char *journal = scratch_path(run->scratch, SCRATCH_CGROUPS);
    SandboxSpec spec = {.identity = &run->identity,
                        .limits = &run->limits,
                        .cgroup_journal = journal,
                        .written_dirs = (const char *const *)written,
                        .mounts = contents.mounts,
                        .ports = &g_array_index(ports, LoopbackPort, 0),
                        .port_count = ports->len,
                        .filtering = run->launch->spec.nested ? FILTER_NESTED : FILTER_STRICT,
                        .argv = (const char *const *)run->launch->spec.command,
                        .env = (const char *const *)contents.env,
                        .cwd = is_thread ? "/" : contents.cwd,
                        .fds = streams_sandbox_fds(streams),
                        .fd_count = 3,
                        .tmpfs_top = workspaces[0] ? "" : NULL,
                        .work_tree = workspaces[0] && !is_internal
                                         ? workspace_root_in_sandbox(workspaces[0])
                                         : NULL};
    g_autoptr(Sandbox) sandbox = backend_create(&run->policy->isolation, &spec, INSIDE_DISK, error);
    if (!sandbox || !sockets_connect(run->policy, sandbox, run->edge, error) ||
        !limit_report_describe(run->policy->config, &run->limits, sandbox_enforcement(sandbox),
                               run->observer, run->record, error) ||
        !run_budget_charge(run->budget, sandbox, run->record, error))
        return NULL;
    return g_steal_pointer(&sandbox);
}
