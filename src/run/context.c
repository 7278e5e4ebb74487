#include "run/context.h"

#include "base/fd.h"
#include "policy/agents/login.h"

#include <fcntl.h>

enum {
    THREAD_IDLE_MS = 30 * 60 * 1000,
};

Run context_new(const char *state, const Launch *launch, const Observer *observer,
                RunExecutor execute_setup)
{
    return (Run){state, launch, observer, execute_setup, .cache_hold = -1, .record_lock = -1};
}

void context_clear(Run *run)
{
    g_clear_pointer(&run->edge, edge_free);
    run_budget_free(run->budget);
    allow_service_free(run->allow_service);
    forge_monitor_free(run->monitor);
    approval_service_free(run->approval_service);
    g_clear_pointer(&run->parts, g_ptr_array_unref);
    renewal_free(run->renewal);
    g_clear_pointer(&run->personal, personal_free);
    policy_free(run->policy);
    json_decref(run->forge.settings);
    g_free(run->branch);
    g_free(run->ca_pem);
    close_fd(&run->cache_hold);
    close_fd(&run->record_lock);
}

bool context_was_exposed(const Run *run, const char *name)
{
    const Record *before = run->launch->earlier ?: run->record;
    return g_strv_contains((const char *const *)before->exposed_variables, name);
}

GPtrArray *context_exposed_secrets(const Run *run)
{
    const Policy *policy = run->policy;
    const json_t *connection = policy->agent ? policy->agent->connection : NULL;
    GPtrArray *exposed = g_ptr_array_new();
    for (guint i = 0; i < policy->secrets->len; i++) {
        const char *name = secret_name(policy->secrets->pdata[i]);
        bool edge_holds_it = secret_list_find(policy->brokered, name) &&
                             !isolation_is_unconfined(policy->isolation.kind);
        /* A secret that is in no variable belongs to the agent's login, which may be inside as a
         * file. */
        bool is_passed_in =
            g_environ_getenv(policy->env, name) || (connection && login_is_exposed(connection));
        if ((is_passed_in && !edge_holds_it) || context_was_exposed(run, name))
            g_ptr_array_add(exposed, policy->secrets->pdata[i]);
    }
    return exposed;
}

int context_open_log(const Run *run, const char *name, GError **error)
{
    g_autofree char *path = state_run_path(run->state, run->scratch->id, name);
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        error_set_errno(error, "cannot write %s", path);
    return fd;
}

uint64_t context_idle_ms(const Run *run)
{
    return config_number(run->policy->config, KEY_THREAD_IDLE) ?: THREAD_IDLE_MS;
}

PostRun context_post_run(const Run *run)
{
    return (PostRun){run->state,    &run->launch->spec,
                     run->parts,    &run->forge,
                     run->branch,   &run->approvals,
                     run->observer, run->policy->access && run->policy->access->branch};
}
