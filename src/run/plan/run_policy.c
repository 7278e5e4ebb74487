#include "run/plan/run_policy.h"

#include "base/fd.h"
#include "base/file.h"
#include "base/yaml.h"
#include "credentials/connection.h"
#include "credentials/stored_secrets.h"
#include "gate/bounds.h"
#include "personal/personal.h"
#include "policy/agents/subscription.h"
#include "policy/config/profile.h"
#include "policy/config/trust.h"
#include "run/plan/base_policy.h"
#include "state/gate_settings.h"
#include "state/record_file.h"
#include "state/state.h"
#include "state/trusted_grants.h"
#include "workspace/repository.h"

#include <fcntl.h>
#include <sys/stat.h>

static bool add_connection(const CredentialSource *source, const char *state, Policy *policy,
                           const AgentSettings *agent, GError **error)
{
    const char *name = agent_grant_wanted_connection(policy);
    g_autoptr(json_t) connection =
        name ? source->load_connection(source, &(Vault){state, policy->config}, name, error) : NULL;
    return !name || (connection && agent_grant_connection(policy, connection, agent, error));
}

static Config *gather_config(const Launch *launch, GError **error)
{
    const RunSpec *spec = &launch->spec;
    Config *config = launch_is_internal(launch)
                         ? config_new()
                         : operator_config_load(spec->config_path, spec->settings, error);
    if (!config)
        return NULL;
    if (launch_is_internal(launch))
        config_add_all(config, launch->internal.config);
    else if (!launch->assignment)
        operator_config_scale_limits(config);
    if (spec->attended || launch_is_thread(launch))
        config_add_default(config, KEY_TIMEOUT, 0);
    g_autoptr(Setting) reads =
        spec->push ? setting_new(KEY_FORGE, FROM_FLAG, "--push", "read", NULL) : NULL;
    if (reads)
        config_add(config, reads);
    g_autoptr(json_t) profile =
        config_get(config, KEY_PROFILE) ? profile_find(profile_name(config), NULL) : NULL;
    g_autoptr(Setting) forge = profile ? setting_new(KEY_FORGE, FROM_DEFAULT, "profile",
                                                     json_get_string(profile, "forge"), NULL)
                                       : NULL;
    if (forge)
        config_add(config, forge);
    return config;
}

/* An agent's settings file in a repository could be a FIFO, and opening that would block. */
static GString *read_agent_file(const char *path, GError **error)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR)
               ? file_read(AT_FDCWD, path, SETTINGS_FILE_BYTES_MAX, error)
               : NULL;
}

static char **list_agent_files(const char *directory)
{
    g_autoptr(GDir) dir = g_dir_open(directory, 0, NULL);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const char *name; dir && (name = g_dir_read_name(dir));)
        g_strv_builder_add(names, name);
    return g_strv_builder_end(names);
}

static AgentSettings *read_agent_settings(const Config *config, const Launch *launch,
                                          GError **error)
{
    g_autofree char *cwd = g_get_current_dir();
    /* A worker runs many people's jobs, so the agent settings in its own home are not read. */
    SettingsSources sources = {.config = config,
                               .whole = launch->internal.full_config ?: config,
                               .command = launch->spec.command,
                               .env = environ,
                               .cwd = cwd,
                               .read = launch->credentials->is_personal ? read_agent_file : NULL,
                               .list = list_agent_files};
    AgentSettings *settings = agent_settings_read(&sources, error);
    if (settings && launch->credentials->is_personal && !launch_is_internal(launch) &&
        !profile_is_public_or_review(config))
        settings->subscription_token = g_strstrip(g_strdup(g_getenv(SUBSCRIPTION_VARIABLE) ?: ""));
    return settings;
}

/* Turns `personal` off for a run that must not have it. That is an error if a flag asked for it. */
static bool limit_personal(Config *config, const Launch *launch, GError **error)
{
    const Setting *setting = config_get(config, KEY_PERSONAL);
    if (!setting || !setting->number ||
        (launch->credentials->is_personal && !profile_is_public_or_review(config)))
        return true;
    if (setting->source == FROM_FLAG)
        return fail(error,
                    "a review or a run with `tier: public` never gets your own settings; use "
                    "`postern run` without --personal");
    g_autoptr(Setting) off = setting_new(KEY_PERSONAL, FROM_FLAG, "the kind of run", "false", NULL);
    config_add(config, off);
    return true;
}

/* For `postern claude` and its kin. The agent would report a missing key on its own screen, and
 * offer a login that cannot work in the sandbox. */
static bool prepare_agent(Policy *policy, const RunSpec *spec, GError **error)
{
    if (!spec->starts_agent || !policy->agent)
        return true;
    g_autofree char *program = g_find_program_in_path(spec->command[0]);
    if (!program && !rootfs_wanted(policy->config))
        return fail(error, "%s is not on your PATH; install it first", spec->command[0]);
    g_autoptr(json_t) no_prompts = personal_no_prompts(policy->agent->name);
    preset_add_files(policy->agent->files, json_object_get(no_prompts, "files"));
    bool only_prints = false;
    for (const char *const *flag = GIT_ARGS("--help", "-h", "--version"); *flag; flag++)
        only_prints |= g_strv_contains((const char *const *)spec->command, *flag);
    return only_prints || !policy->agent->missing_key ||
           fail(error,
                "%s\nexport a key, or store one with `postern secret set`; a login that the "
                "agent has saved is never read",
                policy->agent->missing_key);
}

Policy *run_policy_new(const char *state, const Launch *launch, GError **error)
{
    g_autoptr(Config) config = gather_config(launch, error);
    if (!config || !limit_personal(config, launch, error))
        return NULL;
    g_autoptr(AgentSettings) agent = read_agent_settings(config, launch, error);
    if (!agent ||
        !stored_add_model_keys(launch->credentials, &(Vault){state, config}, agent, error))
        return NULL;
    g_autoptr(Policy) policy = policy_new(g_steal_pointer(&config), environ, agent, error);
    return policy && add_connection(launch->credentials, state, policy, agent, error) &&
                   prepare_agent(policy, &launch->spec, error)
               ? g_steal_pointer(&policy)
               : NULL;
}

static bool admit_requests(Policy *policy, const BasePolicy *base, bool from_work_tree,
                           const json_t *grants, GError **error)
{
    g_autoptr(Config) requests = base_policy_requests(base, from_work_tree, error);
    for (ConfigKey key = 0; requests && key < KEY_COUNT; key++) {
        const GPtrArray *settings = config_all(requests, key);
        for (guint i = 0; i < settings->len; i++)
            if (!trust_admit(policy, grants, settings->pdata[i], error))
                return false;
    }
    return requests != NULL;
}

static bool admit_registry(Policy *policy, json_t *host, const json_t *grants, GError **error)
{
    const char *target, *origin;
    json_t *routes = NULL;
    if (!json_take(host, error, "{s:s, s?o, s:s}", "target", &target, "routes", &routes, "origin",
                   &origin))
        return false;
    g_autoptr(Setting) request = setting_new(KEY_ALLOW, FROM_REPOSITORY, origin, target, error);
    if (!request)
        return false;
    request->details = json_pack("{s:b, s:O*}", "read-only", true, "routes", routes);
    return trust_admit(policy, grants, request, error);
}

/* Any other network rule for a registry's host overrides `registries: locked`, so warn the user who
 * relies on the lock. */
static void warn_of_weakened_locks(Policy *policy, const json_t *rules)
{
    for (size_t i = 0; i < json_array_size(rules); i++) {
        const char *target = json_get_string(json_array_get(rules, i), "target");
        HostPattern at;
        if (!host_pattern_parse(target, &at, NULL))
            continue;
        EgressMatch match =
            egress_match(policy->egress, &at.host, at.port, span_of("GET"), span_of("/"));
        if (match.whole || match.narrowed || match.read_only ||
            egress_tls_tunnel(policy->egress, &at.host, at.port))
            g_ptr_array_add(policy->warnings,
                            g_strdup_printf("registries are locked, but another rule allows more "
                                            "of %s; see `postern policy`",
                                            target));
    }
}

static bool add_registries(Policy *policy, const BasePolicy *base, const json_t *grants,
                           GError **error)
{
    uint64_t mode = config_number(policy->config, KEY_REGISTRIES);
    if (mode == CONFIG_REGISTRIES_NONE)
        return true;
    g_autoptr(json_t) derived = base_policy_registries(
        base, mode == CONFIG_REGISTRIES_OPEN ? REGISTRIES_OPEN : REGISTRIES_LOCKED, error);
    if (!derived || !egress_add_json(policy->egress, json_object_get(derived, "egress"), error))
        return false;
    g_auto(GStrv) warnings = json_to_strv(json_object_get(derived, "warnings"));
    for (char **warning = warnings; *warning; warning++)
        g_ptr_array_add(policy->warnings, g_strdup(*warning));
    const json_t *others = json_object_get(derived, "others");
    for (size_t i = 0; i < json_array_size(others); i++)
        if (!admit_registry(policy, json_array_get(others, i), grants, error))
            return false;
    if (mode == CONFIG_REGISTRIES_LOCKED)
        warn_of_weakened_locks(policy,
                               json_object_get(json_object_get(derived, "egress"), "allow"));
    return true;
}

bool run_policy_add_repository(Policy *policy, const char *state, const Workspace *workspace,
                               bool from_work_tree, GError **error)
{
    const char *git_dir = workspace_user_git_dir(workspace), *origin = workspace_origin(workspace);
    if (!policy->git_dir) {
        policy->git_dir = g_strdup(git_dir);
        policy->origin = g_strdup(origin);
    }
    g_autoptr(json_t) grants = NULL;
    g_autoptr(BasePolicy) base = base_policy_open(state, workspace, error);
    return base && trusted_grants_load(state, git_dir, origin, &grants, error) &&
           admit_requests(policy, base, from_work_tree, grants, error) &&
           add_registries(policy, base, grants, error);
}

bool run_policy_add_registries(Policy *policy, const char *state, const Workspace *workspace,
                               GError **error)
{
    g_autoptr(json_t) grants = NULL;
    g_autoptr(BasePolicy) base = base_policy_open(state, workspace, error);
    return base &&
           trusted_grants_load(state, workspace_user_git_dir(workspace),
                               workspace_origin(workspace), &grants, error) &&
           add_registries(policy, base, grants, error);
}

/* Returns what the user has trusted in the current repository. A git hook may have no work tree and
 * no state directory, and then nothing is trusted. */
static json_t *grants_here(void)
{
    g_autoptr(Repository) repository = repository_open(".", NULL);
    g_autofree char *state = repository ? state_dir(NULL) : NULL;
    json_t *grants = NULL;
    if (state)
        trusted_grants_load(state, repository->common_dir, repository->origin, &grants, NULL);
    return grants ?: json_object();
}

Config *run_policy_for_gate(const char *config_path, const char *base, bool *held_back,
                            GError **error)
{
    Git git = repository_git(NULL);
    g_autoptr(Config) config = operator_config_load(config_path, NULL, error);
    g_autoptr(Config) requests = config ? base_policy_requests_at(&git, base, error) : NULL;
    if (!requests)
        return NULL;
    g_autoptr(json_t) grants = NULL;
    for (ConfigKey key = 0; key < KEY_COUNT; key++) {
        const GPtrArray *settings = config_all(requests, key);
        bool is_for_gate = g_str_has_prefix(config_keys[key].name, "gate.");
        for (guint i = 0; is_for_gate && i < settings->len; i++) {
            if (!grants && trust_judge(config, NULL, settings->pdata[i]) == TRUST_WAITS)
                grants = grants_here();
            if (trust_judge(config, grants, settings->pdata[i]) == TRUST_WAITS)
                *held_back = true;
            else
                config_add(config, settings->pdata[i]);
        }
    }
    return g_steal_pointer(&config);
}

Limits run_policy_limits(const Policy *policy)
{
    return (Limits){.pids = config_number(policy->config, KEY_PIDS),
                    .memory_bytes = config_number(policy->config, KEY_MEMORY),
                    .millicpus = config_number(policy->config, KEY_CPUS),
                    .disk_bytes = config_number(policy->config, KEY_DISK),
                    .timeout_ms = config_number(policy->config, KEY_TIMEOUT)};
}

static json_t *describe_setting(const Setting *setting)
{
    /* A variable's value may be a secret. */
    g_autofree char *value =
        g_strndup(setting->text, strcspn(setting->text, setting->key == KEY_ENV ? "=" : ""));
    return json_pack("{s:s, s:o, s:o}", "key", config_keys[setting->key].name, "value",
                     json_text(value), "origin", json_text(setting->origin));
}

static json_t *describe_settings(const Config *config)
{
    json_t *list = json_array();
    for (ConfigKey key = 0; key < KEY_COUNT; key++) {
        const GPtrArray *settings = config_all(config, key);
        for (guint i = 0; key != KEY_ALLOW && i < settings->len; i++)
            if (config_keys[key].shape != SHAPE_ONE || i == settings->len - 1)
                json_array_append_new(list, describe_setting(settings->pdata[i]));
    }
    return list;
}

void run_policy_describe(const Policy *policy, Record *record)
{
    g_strfreev(record->variables);
    record->variables = g_new0(char *, g_strv_length(policy->env) + 1);
    for (size_t i = 0; policy->env[i]; i++)
        record->variables[i] = g_strndup(policy->env[i], strcspn(policy->env[i], "="));
    g_strfreev(record->warnings);
    record->warnings = g_new0(char *, policy->warnings->len + 1);
    for (guint i = 0; i < policy->warnings->len; i++)
        record->warnings[i] = g_strdup(policy->warnings->pdata[i]);

    const json_t *connection = policy->agent ? policy->agent->connection : NULL;
    codec_set_text(&record->agent, policy->agent ? policy->agent->name : NULL);
    if (connection)
        codec_set_json(&record->connection,
                       json_pack("{s:s, s:s}", "name", json_get_string(connection, "name"), "mode",
                                 json_get_string(connection, "mode")));
    codec_set_json(&record->policy, egress_to_json(policy->egress));
    /* The list can be megabytes long, and the base commit has it. */
    json_object_del(record->policy, "locked_packages");
    codec_set_json(&record->access, policy->access ? access_to_json(policy->access) : NULL);
    g_autoptr(json_t) asks = egress_to_json(policy->asks);
    codec_set_json(&record->asks, json_incref(json_object_get(asks, "allow")));
    codec_set_json(&record->mcp, json_incref(policy->mcp));
    codec_set_json(&record->isolation,
                   policy->isolation.kind ? isolation_to_json(&policy->isolation) : NULL);
    codec_set_json(&record->rootfs, rootfs_to_json(&policy->root));
    codec_set_json(&record->settings, describe_settings(policy->config));
    codec_set_json(&record->gate_settings, gate_settings_describe(policy->config));
    codec_set_json(&record->trust, trust_to_json(policy));
}
