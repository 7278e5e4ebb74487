#include "policy/grants.h"

Policy *policy_new_empty(Config *config)
{
    Policy *policy = g_new(Policy, 1);
    *policy = (Policy){.config = config,
                       .egress = egress_new(),
                       .asks = egress_new(),
                       .mcp = json_array(),
                       .env = g_new0(char *, 1),
                       .brokered = secret_list_new(),
                       .secrets = secret_list_new(),
                       .warnings = g_ptr_array_new_with_free_func(g_free),
                       .brought = g_ptr_array_new_with_free_func(g_free),
                       .left = g_ptr_array_new_with_free_func(g_free),
                       .trusted = g_ptr_array_new_with_free_func((GDestroyNotify)setting_free),
                       .waiting = g_ptr_array_new_with_free_func((GDestroyNotify)setting_free)};
    return policy;
}

bool policy_keep_secret(Policy *policy, const char *name, const char *value, GError **error)
{
    if (strlen(value) > SECRET_BYTES_MAX)
        return fail(error, "the value of $%s is over the limit of %d bytes for a secret", name,
                    SECRET_BYTES_MAX);
    if (policy->secrets->len == SECRET_COUNT_MAX)
        return fail(error, "a run can have at most %d secrets", SECRET_COUNT_MAX);
    g_ptr_array_add(policy->secrets, secret_new(name, span_of(value)));
    return true;
}

/* Keeps the variable's real value for the edge, and gives the sandbox a placeholder. Does nothing
 * if the variable is brokered already. */
static bool adopt_credential(Policy *policy, char **host_env, const char *name, GError **error)
{
    if (secret_list_find(policy->brokered, name))
        return true;
    if (g_environ_getenv(policy->env, name))
        return fail(error,
                    "$%s is also passed in with --env, which would put its real value in the "
                    "sandbox; choose one of --env and --credential",
                    name);
    /* A key that was read from a file often ends in CR or LF. */
    g_autofree char *value = g_strstrip(g_strdup(g_environ_getenv(host_env, name) ?: ""));
    if (!*value)
        return fail(error, "$%s is not set", name);
    for (const char *c = value; *c; c++)
        if (g_ascii_iscntrl(*c))
            return fail(
                error,
                "$%s has a control character, which no HTTP header can carry; check its value",
                name);
    if (!policy_keep_secret(policy, name, value, error))
        return false;
    g_ptr_array_add(policy->brokered, secret_new(name, span_of(value)));
    g_autofree char *placeholder = egress_make_placeholder(span_of(value));
    policy->env = g_environ_setenv(policy->env, name, placeholder, TRUE);
    explicit_bzero(value, strlen(value));
    return true;
}

bool policy_broker(Policy *policy, char **host_env, const char *name, const char *target,
                   GError **error)
{
    return adopt_credential(policy, host_env, name, error) &&
           egress_bind(policy->egress, name, g_environ_getenv(policy->env, name), target, error);
}

bool policy_add_secret(Policy *policy, const char *name, const char *value, char **hosts,
                       GError **error)
{
    g_auto(GStrv) env = g_environ_setenv(NULL, name, value, TRUE);
    for (char **host = hosts; *host; host++)
        if (!egress_allow(policy->egress, *host, NULL, "secret store", error) ||
            !policy_broker(policy, env, name, *host, error))
            return false;
    if (hosts[0])
        return true;
    policy->env = g_environ_setenv(policy->env, name, value, TRUE);
    return strlen(value) < POLICY_SECRET_BYTES_MIN ||
           policy_keep_secret(policy, name, value, error);
}

void policy_note(GPtrArray *list, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *phrase = g_strdup_vprintf(format, args);
    va_end(args);
    if (!g_ptr_array_find_with_equal_func(list, phrase, g_str_equal, NULL))
        g_ptr_array_add(list, g_steal_pointer(&phrase));
}

void policy_free(Policy *policy)
{
    if (!policy)
        return;
    config_free(policy->config);
    egress_free(policy->egress);
    egress_free(policy->asks);
    json_decref(policy->mcp);
    agent_grant_free(policy->agent);
    g_strfreev(policy->env);
    g_free(policy->npmrc);
    g_ptr_array_unref(policy->brokered);
    g_ptr_array_unref(policy->secrets);
    g_ptr_array_unref(policy->warnings);
    g_ptr_array_unref(policy->brought);
    g_ptr_array_unref(policy->left);
    g_free(policy->git_dir);
    g_free(policy->origin);
    access_free(policy->access);
    rootfs_clear(&policy->root);
    g_ptr_array_unref(policy->trusted);
    g_ptr_array_unref(policy->waiting);
    g_free(policy);
}
