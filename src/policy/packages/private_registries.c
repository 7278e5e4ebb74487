#include "policy/packages/private_registries.h"

#define PATH_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/-._~@%+"

static void registry_free(void *data)
{
    PrivateRegistry *registry = data;
    g_free(registry->target);
    g_free(registry->path);
    g_free(registry->origin);
    g_clear_pointer(&registry->login, secret_free);
    g_free(registry->npmrc_key);
    g_free(registry->alias);
    g_free(registry);
}

PrivateRegistries *private_registries_new(void)
{
    PrivateRegistries *registries = g_new(PrivateRegistries, 1);
    *registries = (PrivateRegistries){g_ptr_array_new_with_free_func(registry_free),
                                      g_string_new(NULL), g_ptr_array_new_with_free_func(g_free)};
    return registries;
}

void private_registries_free(PrivateRegistries *registries)
{
    g_ptr_array_unref(registries->list);
    g_string_free(registries->npmrc, TRUE);
    g_ptr_array_unref(registries->left);
    g_free(registries);
}

static bool check_place(const HostPattern *host, const char *path, const Egress *egress,
                        GError **error)
{
    if (host->port == PORT_HTTP)
        return fail(error, "a private registry is reached only over HTTPS");
    if (path[strspn(path, PATH_CHARACTERS)] || strstr(path, "//") || strstr(path, "/."))
        return fail(error, "a registry's path must be plain, such as /api/npm/main");
    const Tunnel *tunnel;
    for (unsigned i = 0; (tunnel = egress_tunnel(egress, i)); i++)
        if (tunnel_overlaps(tunnel, host))
            return fail(error, "%s passes the host through unread", tunnel->origin);
    return true;
}

PrivateRegistry *private_registries_add(PrivateRegistries *registries, const char *place,
                                        const char *origin, const Egress *egress, GError **error)
{
    if (registries->list->len == PRIVATE_REGISTRIES_MAX) {
        error_set(error, "a run can have at most %d private registries", PRIVATE_REGISTRIES_MAX);
        return NULL;
    }
    const char *authority = strstr(place, "://") ? strstr(place, "://") + strlen("://") : place;
    const char *slash = authority + strcspn(authority, "/");
    g_autofree char *target = g_strndup(place, (size_t)(slash - place));
    g_autofree char *path =
        g_strndup(slash, strlen(slash) - (g_str_has_suffix(slash, "/") ? 1 : 0));
    HostPattern host;
    if (!host_pattern_parse(target, &host, error) || !check_place(&host, path, egress, error))
        return NULL;
    PrivateRegistry *registry = g_new(PrivateRegistry, 1);
    *registry =
        (PrivateRegistry){host_pattern_print(&host), g_steal_pointer(&path), g_strdup(origin)};
    g_ptr_array_add(registries->list, registry);
    return registry;
}

static bool add_setting(PrivateRegistries *registries, const Setting *setting, const Egress *egress,
                        char **host_env, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(setting->text, "=", 2);
    if (g_strv_length(parts) != 2 || !*parts[1])
        return fail(error, "expected NAME=HOST[,HOST], such as NPM_TOKEN=registry.example.com");
    if (!config_check_variable(parts[0], error))
        return false;
    const char *value = g_environ_getenv(host_env, parts[0]);
    if (!value || !*value) {
        policy_note(registries->left, "the setup's credential $%s (it is not set)", parts[0]);
        return true;
    }
    g_auto(GStrv) places = g_strsplit(parts[1], ",", -1);
    for (char **place = places; *place; place++) {
        PrivateRegistry *registry =
            private_registries_add(registries, g_strstrip(*place), setting->origin, egress, error);
        if (!registry)
            return false;
        registry->login = secret_new(parts[0], span_of(value));
    }
    return true;
}

bool private_registries_add_for_setup(PrivateRegistries *registries, const Policy *policy,
                                      char **host_env, GError **error)
{
    const GPtrArray *settings = config_all(policy->config, KEY_SETUP_CREDENTIALS);
    for (guint i = 0; i < settings->len; i++) {
        const Setting *setting = settings->pdata[i];
        if (!add_setting(registries, setting, policy->egress, host_env, error))
            return fail_prefix(error, "%s: ", setting->origin);
    }
    return true;
}

/* Returns the routes that read from the registry. npm's audit is a read, though it takes a POST. */
static char **list_routes(const PrivateRegistry *registry)
{
    static const char *const reads[][2] = {{"GET,HEAD", "/**"},
                                           {"POST", "/-/npm/v1/security/advisories/bulk"},
                                           {"POST", "/-/npm/v1/security/audits"},
                                           {"POST", "/-/npm/v1/security/audits/quick"}};
    char **routes = g_new0(char *, G_N_ELEMENTS(reads) + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(reads); i++)
        routes[i] = g_strconcat(reads[i][0], " ", registry->path, reads[i][1], NULL);
    return routes;
}

static bool grant_one(const PrivateRegistry *registry, Policy *policy, GString *npmrc,
                      GError **error)
{
    g_auto(GStrv) routes = list_routes(registry);
    if (!egress_allow_reading(policy->egress, registry->target, (const char *const *)routes,
                              registry->origin, error))
        return false;
    if (!registry->login)
        return true;
    const char *name = secret_name(registry->login);
    g_auto(GStrv) env = g_environ_setenv(NULL, name, secret_reveal(registry->login).data, TRUE);
    if (!policy_broker(policy, env, name, registry->target, error) ||
        !egress_limit_last_binding(policy->egress, routes, error))
        return false;
    g_autofree char *placeholder = g_strdup(g_environ_getenv(policy->env, name));
    if (registry->alias)
        policy->env = g_environ_setenv(policy->env, registry->alias, placeholder, FALSE);
    if (!registry->npmrc_key)
        return true;
    g_autofree char *encoded = g_str_has_suffix(registry->npmrc_key, ":_auth")
                                   ? g_base64_encode((guchar *)placeholder, strlen(placeholder))
                                   : NULL;
    g_string_append_printf(npmrc, "%s=%s\n", registry->npmrc_key, encoded ?: placeholder);
    return true;
}

/* The repository's lockfile may name the same host. The user need not be asked to trust a host that
 * the run can read anyway. */
static void drop_met_request(const PrivateRegistry *registry, GPtrArray *waiting)
{
    for (guint i = waiting->len; !*registry->path && i-- > 0;) {
        const Setting *request = waiting->pdata[i];
        if (request->key == KEY_ALLOW && g_str_equal(request->text, registry->target) &&
            json_object_size(request->details) == 1 &&
            json_object_get(request->details, "read-only"))
            g_ptr_array_remove_index(waiting, i);
    }
}

bool private_registries_grant(const PrivateRegistries *registries, Policy *policy, GError **error)
{
    g_autoptr(GString) npmrc = g_string_new(registries->npmrc->str);
    for (guint i = 0; i < registries->list->len; i++) {
        const PrivateRegistry *registry = registries->list->pdata[i];
        if (!grant_one(registry, policy, npmrc, error))
            return fail_prefix(error, "%s: ", registry->origin);
        drop_met_request(registry, policy->waiting);
    }
    if (npmrc->len > 0)
        policy->npmrc = g_strdup(npmrc->str);
    return true;
}

static void hash_text(GHmac *hash, const char *text)
{
    g_hmac_update(hash, (const guchar *)text, (gssize)strlen(text) + 1);
}

char *private_registries_fingerprint(const PrivateRegistries *registries, Span salt)
{
    GHmac *hash = g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)salt.data, salt.len);
    hash_text(hash, registries->npmrc->str);
    for (guint i = 0; i < registries->list->len; i++) {
        const PrivateRegistry *registry = registries->list->pdata[i];
        hash_text(hash, registry->target);
        hash_text(hash, registry->path);
        hash_text(hash, registry->login ? secret_name(registry->login) : "");
        hash_text(hash, registry->login ? secret_reveal(registry->login).data : "");
    }
    char *text = g_strdup(g_hmac_get_string(hash));
    g_hmac_unref(hash);
    return text;
}
