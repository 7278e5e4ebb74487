#include "policy/forge/access_grant.h"

#include "base/git.h"
#include "policy/forge/github/writes.h"

#define ORIGIN "remote origin"

bool access_check_tunnels(const Egress *egress, const char *github_host, GError **error)
{
    const Tunnel *tunnel;
    for (unsigned i = 0; (tunnel = egress_tunnel(egress, i)); i++) {
        g_auto(GStrv) names = access_forge_hosts(github_host);
        for (char **name = names; tunnel_is_remote(tunnel) && *name; name++) {
            Host host;
            if (host_parse(span_of(*name), &host) == HOST_NAME &&
                host_pattern_covers(&tunnel->target, &host))
                return fail(error,
                            "%s: %s cannot be passed through unread, since a run could then push "
                            "there without the gate's checks\n"
                            "remove the tls:// or tcp:// rule; to let the run push, use --push",
                            tunnel->origin, *name);
        }
    }
    return true;
}

/* These rules make the names resolve, and serve a client that shows no bearer. The door decides the
 * rest. */
static bool allow_hosts(const Policy *policy, const Remote *remote, GError **error)
{
    const char *path = remote->git_url + strlen("https://") + strlen(remote->authority);
    g_autofree char *refs = g_strconcat("GET ", path, "/info/refs", NULL);
    g_autofree char *pack = g_strconcat("POST ", path, "/git-upload-pack", NULL);
    if (!egress_allow_reading(policy->egress, remote->authority, GIT_ARGS(refs, pack), ORIGIN,
                              error))
        return false;
    if (!policy->access->api || remote->kind == REMOTE_OTHER)
        return true;
    g_autofree char *api = g_strdup_printf("%s:%u", remote->api_host.text, remote->port);
    g_autofree char *route = g_strdup_printf("GET %s/repos/%s", remote->rest_prefix, remote->path);
    return egress_allow_reading(policy->egress, api, GIT_ARGS(route), ORIGIN, error);
}

static void set(Policy *policy, const char *name, const char *value)
{
    policy->env = g_environ_setenv(policy->env, name, value, TRUE);
}

static void give_to_git(Policy *policy, const Remote *remote, const char *bearer)
{
    g_autofree char *key = g_strdup_printf("http.https://%s/.extraHeader", remote->authority);
    g_autofree char *value = g_strconcat("Authorization: Bearer ", bearer, NULL);
    policy->env = git_env_add_config(policy->env, key, value);
}

static bool give_to_gh(Policy *policy, const Remote *remote, const char *bearer, GError **error)
{
    const char *name = remote->kind == REMOTE_GHES ? "GH_ENTERPRISE_TOKEN" : "GH_TOKEN";
    if (g_environ_getenv(policy->env, name))
        return fail(error,
                    "Postern sets $%s itself for a run with --push or --forge read; do not pass it "
                    "with --env or --credential, or remove it from the secret store",
                    name);
    set(policy, name, bearer);
    if (!g_str_equal(remote->authority, REMOTE_DEFAULT_HOST))
        set(policy, "GH_HOST", remote->authority);
    set(policy, "GH_NO_UPDATE_NOTIFIER", "1");
    set(policy, "GH_TELEMETRY", "false");
    return true;
}

static bool hand_over_bearer(Policy *policy, GError **error)
{
    Access *access = policy->access;
    g_autofree char *random =
        egress_make_placeholder(span_of("0123456789abcdef0123456789abcdef0123456789abcdef"));
    g_autofree char *bearer = g_strconcat(ACCESS_BEARER_PREFIX, random, NULL);
    access->bearer_hash = access_hash(span_of(bearer));
    /* As a secret, the bearer is masked in the run's stored output. */
    g_ptr_array_add(policy->secrets, secret_new("the run's bearer", span_of(bearer)));
    g_autoptr(GHashTable) served = g_hash_table_new(g_str_hash, g_str_equal);
    bool gh_waits = access->api;
    for (guint i = 0; i < access->remotes->len; i++) {
        const Remote *remote = access->remotes->pdata[i];
        /* Only on GitHub can the door exchange the bearer for a real token. On other hosts the
         * bearer is needed only for a push. */
        if ((remote->kind == REMOTE_OTHER && !access->branch) ||
            !g_hash_table_add(served, remote->authority))
            continue;
        give_to_git(policy, remote, bearer);
        if (gh_waits && remote->kind != REMOTE_OTHER) {
            gh_waits = false;
            if (!give_to_gh(policy, remote, bearer, error))
                return false;
        }
    }
    if (g_hash_table_size(served) > 0)
        policy->env = git_env_avoid_http2(policy->env);
    if (access->branch)
        set(policy, "POSTERN_BRANCH", access->branch);
    return true;
}

static char **allowed_writes(const Config *config)
{
    g_auto(GStrv) listed = config_texts(config, KEY_GITHUB_WRITES);
    if (g_strv_contains((const char *const *)listed, "none"))
        return g_new0(char *, 1);
    return listed[0] ? g_steal_pointer(&listed) : writes_policy_names();
}

bool access_grant(Policy *policy, const GPtrArray *remotes, const char *branch, GError **error)
{
    const Config *config = policy->config;
    uint64_t mode = config_number(config, KEY_FORGE);
    Access *access = policy->access = g_new(Access, 1);
    *access = (Access){.github_host =
                           g_strdup(config_text(config, KEY_GITHUB_HOST) ?: REMOTE_DEFAULT_HOST),
                       .remotes = remote_list_new(),
                       .writes = branch ? allowed_writes(config) : g_new0(char *, 1)};
    if (!access_check_tunnels(policy->egress, access->github_host, error))
        return false;
    if (mode == CONFIG_FORGE_NONE && branch)
        return fail(error,
                    "a run that may push needs access to the forge, but %s sets forge to none; "
                    "change that setting, or do not push",
                    config_get(config, KEY_FORGE)->origin);
    if (mode == CONFIG_FORGE_NONE || remotes->len == 0)
        return true;
    access->identity = branch ? IDENTITY_WRITE : IDENTITY_READ;
    access->api = mode == CONFIG_FORGE_READ;
    access->branch = g_strdup(branch);
    for (guint i = 0; i < remotes->len; i++) {
        g_ptr_array_add(access->remotes, remote_copy(remotes->pdata[i]));
        if (!allow_hosts(policy, remotes->pdata[i], error))
            return false;
    }
    return hand_over_bearer(policy, error);
}
