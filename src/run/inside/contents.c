#include "run/inside/contents.h"

#include "base/spawn.h"
#include "base/tree.h"
#include "policy/config/profile.h"
#include "policy/egress/ports.h"
#include "run/inside/agent_programs.h"
#include "run/inside/ca_trust.h"
#include "run/inside/tool_caches.h"
#include "run/inside/user_mounts.h"
#include "run/inside/visible_limits.h"
#include "sandbox/mounts/own_root.h"
#include "sandbox/mounts/system_root.h"
#include "sandbox/mounts/toolchains.h"
#include "state/artifacts.h"
#include "vault/client.h"

#define SPARE_HOME "/home/" SYSTEM_USER
#define AGENT_MOUNT "/.postern/agent"
#define INSTALLED INSIDE_CACHE "/installed"

/* Inherited because they describe the terminal and the language, and are never secret. */
static const char *const inherited[] = {"TERM", "COLORTERM", "NO_COLOR", "LANG", "LC_ALL", "TZ"};

static const char *const fixed[][2] = {
    {"USER", SYSTEM_USER},
    {"LOGNAME", SYSTEM_USER},
    {"LANG", "C.UTF-8"},
    {"POSTERN", "1"},
    /* The home is small and counts as memory, so what grows goes to the disk. */
    {"TMPDIR", INSIDE_DISK},
    {"POSTERN_ARTIFACTS", INSIDE_DISK "/" ARTIFACTS_DIR},
    {"XDG_CACHE_HOME", INSIDE_CACHE},
    {"npm_config_cache", INSIDE_CACHE "/npm"},
    {"npm_config_update_notifier", "false"},
    {"PIP_DISABLE_PIP_VERSION_CHECK", "1"},
    {"PDM_CHECK_UPDATE", "false"},
    {"DENO_NO_UPDATE_CHECK", "1"},
    {"YARN_GLOBAL_FOLDER", INSIDE_CACHE "/yarn-global"},
    {"BUN_INSTALL_CACHE_DIR", INSIDE_CACHE "/bun"},
    {"CARGO_HOME", INSIDE_CACHE "/cargo"},
    {"GOMODCACHE", INSIDE_CACHE "/go-mod"},
    {"GRADLE_USER_HOME", INSIDE_CACHE "/gradle"},
    {"NUGET_PACKAGES", INSIDE_CACHE "/nuget"},
    {"MAVEN_OPTS", "-Dmaven.repo.local=" INSIDE_CACHE "/maven"},
    /* The usual places for programs that are installed globally are read-only, or off the PATH. */
    {"npm_config_prefix", INSTALLED},
    {"CARGO_INSTALL_ROOT", INSTALLED},
    {"GOBIN", INSTALLED "/bin"},
};

/* The sandbox's home is a tmpfs at the path of the user's real home, since toolchains there have
 * that path built in. SPARE_HOME is used if such a tmpfs would cover something that the run needs,
 * or would lie in `place`, the run's work tree. */
static char *choose_home(const char *place)
{
    static const char *const needed[] = {"/tmp", "/usr/bin", "/usr/sbin",
                                         "/dev", "/etc",     INSIDE_DISK};
    g_autofree char *home = realpath(g_getenv("HOME") ?: "/", NULL);
    bool usable = home && g_file_test(home, G_FILE_TEST_IS_DIR) && !strpbrk(home, ":\n") &&
                  !(place && path_is_within(home, place));
    for (size_t i = 0; usable && i < G_N_ELEMENTS(needed); i++)
        usable = !path_is_within(needed[i], home);
    return g_strdup(usable ? home : SPARE_HOME);
}

static void add_own_mounts(MountPlan *plan, const ContentsOptions *options)
{
    mount_plan_add(plan, MOUNT_WRITABLE, INSIDE_DISK, options->disk_dir);
    for (const Workspace *const *each = options->workspaces; *each; each++)
        workspace_add_mounts(*each, plan, profile_repository_is(options->policy->config, "write"));
    if (options->mounts)
        mount_plan_extend(plan, options->mounts);
}

static void add_mounts(MountPlan *plan, const ContentsOptions *options, const char *home)
{
    const char *const in_memory[] = {home, "/tmp", "/var/tmp", "/dev/shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(in_memory); i++)
        mount_plan_add_tmpfs(plan, in_memory[i],
                             visible_limits_tmpfs_bytes(options->policy->config));
    mount_plan_add(plan, MOUNT_FILE, "/etc/resolv.conf", "nameserver " PORTS_DNS_ADDRESS "\n");
    if (!options->nested)
        system_root_mask_proc(plan);
    add_own_mounts(plan, options);
    const char *name;
    json_t *source;
    json_object_foreach (options->history, name, source) {
        g_autofree char *path = g_build_filename(home, name, NULL);
        if (mount_plan_cover(plan, path)->kind == MOUNT_TMPFS)
            mount_plan_add(plan, MOUNT_WRITABLE, path, json_string_value(source));
    }
    g_free(mount_plan_follow(plan, g_getenv("HOME") ?: "/"));
}

static void add_home_file(MountPlan *plan, const char *home, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(home, name, NULL);
    const Mount *cover = mount_plan_cover(plan, path);
    /* A file that the user has mounted stays, and a login must never land in the work tree. */
    if (cover && cover->kind == MOUNT_TMPFS)
        mount_plan_add(plan, MOUNT_FILE, path, text);
}

/* Composer posts a report of each install to Packagist, which is read-only. No variable turns the
 * report off. */
static void add_composer_config(MountPlan *plan, const Egress *egress, const char *home)
{
    Host packagist;
    host_parse(span_of("packagist.org"), &packagist);
    if (egress_has_host(egress, &packagist))
        add_home_file(plan, home, ".config/composer/config.json",
                      "{\"config\": {\"notify-on-install\": false}}\n");
}

static void add_agent_files(MountPlan *plan, const ContentsOptions *options, const char *home)
{
    const char *workspace = options->workspaces[0] ? workspace_root_in_sandbox(options->workspaces[0]) : options->cwd ?: home;
    g_autoptr(json_t) files = agent_grant_files(options->policy->agent, home, workspace);
    const char *name;
    json_t *text;
    json_object_foreach (files, name, text)
        add_home_file(plan, home, name, json_string_value(text));
}

static bool add_hook(MountPlan *plan, const ContentsOptions *options, GError **error)
{
    g_autofree char *program = spawn_helper_path("postern-hook", error);
    if (!program)
        return false;
    json_t *workspaces = json_array();
    for (const Workspace *const *each = options->workspaces; *each; each++)
        json_array_append_new(workspaces, json_text(workspace_root_in_sandbox(*each)));
    g_autoptr(json_t) rules = tool_policy_rules(options->policy, workspaces);
    g_autofree char *text = json_print(rules, false);
    mount_plan_add(plan, MOUNT_READ_ONLY, PROFILE_HOOK, program);
    mount_plan_add(plan, MOUNT_FILE, PROFILE_TOOLS, text);
    return true;
}

static void hide(MountPlan *plan, const char *path)
{
    g_autofree char *real = realpath(path ?: "", NULL);
    if (real)
        mount_plan_hide(plan, real);
}

static void set_entry(char ***env, const char *entry)
{
    g_auto(GStrv) parts = g_strsplit(entry, "=", 2);
    *env = g_environ_setenv(*env, parts[0], parts[1], TRUE);
}

/* A root image's variables come first, so that Postern's, which name the writable directories,
 * override them. */
static char **base_env(const char *home, const Rootfs *root)
{
    char **env = NULL;
    for (char **entry = root->env; entry && *entry; entry++)
        set_entry(&env, *entry);
    env = g_environ_setenv(env, "HOME", home, TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        env = g_environ_setenv(env, fixed[i][0], fixed[i][1], TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(inherited); i++)
        if (g_getenv(inherited[i]))
            env = g_environ_setenv(env, inherited[i], g_getenv(inherited[i]), TRUE);
    g_autofree char *own_bash = root->dir ? own_root_resolve(root->dir, "/bin/bash") : NULL;
    bool has_bash = root->dir ? own_bash != NULL : g_file_test("/bin/bash", G_FILE_TEST_EXISTS);
    env = g_environ_setenv(env, "PATH", SYSTEM_PATH, FALSE);
    return g_environ_setenv(env, "SHELL", has_bash ? "/bin/bash" : "/bin/sh", TRUE);
}

static void expose_programs(const ContentsOptions *options, Contents *contents)
{
    const AgentGrant *agent = options->policy->agent;
    const char *own = agent ? agent->commands[0] : NULL;
    if (options->policy->root.dir) {
        if (own)
            toolchains_mount_program_at(contents->mounts, own, AGENT_MOUNT, &contents->env);
        return;
    }
    if (options->command)
        toolchains_expose_program(contents->mounts, options->command);
    if (own && g_strcmp0(own, options->command) != 0)
        toolchains_expose_program(contents->mounts, own);
}

/* This comes after the other mounts, so that PATH keeps every directory that they make visible. */
static void expose_tools(const ContentsOptions *options, Contents *contents, GPtrArray *credentials)
{
    g_autoptr(GPtrArray) left = g_ptr_array_new_with_free_func(g_free);
    if (!options->policy->root.dir)
        toolchains_expose(contents->mounts, &contents->env, contents->cwd,
                          &(ToolchainReport){left, credentials});
    tool_caches_plan(contents->mounts, &contents->env, contents->cwd, INSIDE_CACHE);
    for (guint i = 0; i < left->len; i++)
        policy_note(options->policy->left, "%s", (char *)left->pdata[i]);
    g_autofree char *search =
        g_strconcat(g_environ_getenv(contents->env, "PATH"), ":" INSTALLED "/bin", NULL);
    contents->env = g_environ_setenv(contents->env, "PATH", search, TRUE);
}

/* For isolation local. No edge replaces placeholders there, so the run gets the real values. */
static bool plan_unconfined(const ContentsOptions *options, Contents *contents, GError **error)
{
    const Policy *policy = options->policy;
    if (policy->root.dir)
        return fail(
            error,
            "isolation local uses the host's own files, so it cannot be combined with a rootfs");
    if (policy->agent && policy->agent->needs_sandbox_home)
        return fail(error, "with isolation local, the agent reads its own settings files and would "
                           "not use the gateway in Postern's config; name the gateway in the "
                           "agent's settings, or choose another isolation");
    contents->mounts = mount_plan_new();
    add_own_mounts(contents->mounts, options);
    contents->env = g_environ_setenv(g_get_environ(), "POSTERN", "1", TRUE);
    set_entry(&contents->env, "POSTERN_ARTIFACTS=" INSIDE_DISK "/" ARTIFACTS_DIR);
    for (char **entry = policy->env; *entry; entry++)
        set_entry(&contents->env, *entry);
    for (guint i = 0; i < policy->brokered->len; i++) {
        const Secret *secret = policy->brokered->pdata[i];
        if (g_environ_getenv(policy->env, secret_name(secret)))
            contents->env = g_environ_setenv(contents->env, secret_name(secret),
                                             secret_reveal(secret).data, TRUE);
    }
    contents->cwd = options->workspaces[0] ? workspace_cwd(options->workspaces[0])
                                           : g_strdup(options->cwd ?: INSIDE_DISK);
    return !policy->agent || !tool_policy_is_on(policy) ||
           add_hook(contents->mounts, options, error);
}

bool contents_plan(const ContentsOptions *options, Contents *contents, GError **error)
{
    if (isolation_is_unconfined(options->policy->isolation.kind))
        return plan_unconfined(options, contents, error);
    const Rootfs *root = &options->policy->root;
    g_autofree char *home = choose_home(
        options->workspaces[0] ? workspace_root_in_sandbox(options->workspaces[0]) : options->cwd);
    MountPlan *plan = contents->mounts =
        root->dir ? system_root_bare_plan(home) : system_root_plan(home);
    contents->env = base_env(home, root);
    contents->cwd = options->workspaces[0] ? workspace_cwd(options->workspaces[0])
                                           : g_strdup(options->cwd ?: home);
    add_mounts(plan, options, home);

    expose_programs(options, contents);
    if (!user_mounts_add(options->exposed, plan, error))
        return false;
    if (options->personal)
        personal_add_mounts(options->personal, plan, home);
    g_autoptr(GPtrArray) credentials = g_ptr_array_new_with_free_func(g_free);
    expose_tools(options, contents, credentials);
    visible_limits_plan(options->policy, plan, &contents->env);

    if (options->policy->agent && !root->dir)
        agent_programs_expose(options->policy->agent, options->observer, plan, &contents->env);

    mount_plan_hide(plan, options->state);
    g_autofree char *key_dir = vault_key_dir(options->policy->config);
    hide(plan, key_dir);
    hide(plan, options->policy->agent ? options->policy->agent->credential_file : NULL);
    hide(plan, config_text(options->policy->config, KEY_GITHUB_KEY_FILE));
    user_mounts_hide_credentials(options->exposed, options->policy, options->observer, plan,
                                 credentials);
    if (tool_policy_is_on(options->policy) && !add_hook(plan, options, error))
        return false;
    if (!ca_trust_plan(options->policy, options->ca_pem, plan, &contents->env, error))
        return false;
    if (options->policy->agent)
        add_agent_files(plan, options, home);
    add_composer_config(plan, options->policy->egress, home);
    if (options->policy->npmrc)
        add_home_file(plan, home, ".npmrc", options->policy->npmrc);

    for (char **entry = options->policy->env; *entry; entry++)
        set_entry(&contents->env, *entry);
    const AgentGrant *agent = options->policy->agent;
    for (char **entry = agent ? agent->gateway_env : NULL; entry && *entry; entry++)
        set_entry(&contents->env, *entry);
    return !root->dir || own_root_fill(plan, root->dir, error);
}

void contents_clear(Contents *contents)
{
    g_clear_pointer(&contents->mounts, g_ptr_array_unref);
    g_clear_pointer(&contents->env, g_strfreev);
    g_clear_pointer(&contents->cwd, g_free);
}
