#include "policy/policy.h"

#include "policy/egress/host_rule.h"

#define BASE64 G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+/"

/* A shorter run of base64 is not taken for random bytes. */
enum {
    RANDOM_BYTES_MIN = 16
};

typedef struct {
    Policy *policy;
    char **host_env;
} Draft;

/* Tells a file path from a base64 key, since one such key in 64 also begins with a slash. About two
 * in five characters of base64 are capitals, while a path has only a few. */
static bool looks_like_path(const char *value)
{
    size_t len = strlen(value), capitals = 0;
    for (size_t i = 0; i < len; i++)
        capitals += g_ascii_isupper(value[i]);
    return value[0] == '/' &&
           (len < RANDOM_BYTES_MIN || value[strspn(value, BASE64 "=")] || capitals < len / 5);
}

/* Guesses whether a variable that is passed in holds a secret. An ordinary value such as
 * "production" must not count, or the gate would refuse any change that contains the word. */
static bool looks_secret(const char *name, const char *value)
{
    if (strlen(value) < POLICY_SECRET_BYTES_MIN || looks_like_path(value))
        return false;
    static const char *const words[] = {"KEY",        "TOKEN", "SECRET", "PASS",
                                        "CREDENTIAL", "_PAT",  "_PWD",   "COOKIE"};
    g_autofree char *upper = g_ascii_strup(name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (strstr(upper, words[i]))
            return true;
    const char *authority = strstr(value, "://");
    if (authority)
        return strchr(authority, '@') != NULL;
    size_t longest = 0;
    for (const char *rest = value; *rest; rest += *rest != '\0') {
        size_t run = strspn(rest, BASE64);
        if (strcspn(rest, G_CSET_DIGITS) < run)
            longest = MAX(longest, run);
        rest += run;
    }
    return longest >= RANDOM_BYTES_MIN;
}

static bool pass_variable(const Draft *draft, const Setting *setting, GError **error)
{
    const char *word = setting->text;
    Policy *policy = draft->policy;
    g_auto(GStrv) parts = g_strsplit(*word ? word : "=", "=", 2);
    if (!config_check_variable(parts[0], error))
        return false;
    const char *value = parts[1] ?: g_environ_getenv(draft->host_env, parts[0]);
    if (!value) {
        g_ptr_array_add(
            policy->warnings,
            g_strdup_printf("%s %s: the variable is not set, so it is not passed to the run",
                            setting->origin, parts[0]));
        return true;
    }
    policy->env = g_environ_setenv(policy->env, parts[0], value, TRUE);
    return !looks_secret(parts[0], value) || policy_keep_secret(policy, parts[0], value, error);
}

static bool grant_credential(const Draft *draft, const Setting *setting, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(setting->text, "=", 2);
    if (g_strv_length(parts) != 2 || !*parts[1])
        return fail(error, "expected NAME=HOST[,HOST], such as NPM_TOKEN=registry.example.com");
    if (!config_check_variable(parts[0], error))
        return false;
    /* A config file applies to every run, and most runs have no use for any one key. So an unset
     * variable is an error only for a flag. */
    if (setting->source != FROM_FLAG && !*(g_environ_getenv(draft->host_env, parts[0]) ?: "")) {
        g_ptr_array_add(
            draft->policy->warnings,
            g_strdup_printf(
                "%s: $%s is not set, so the run gets neither that credential nor its hosts",
                setting->origin, parts[0]));
        return true;
    }
    g_auto(GStrv) targets = g_strsplit(parts[1], ",", -1);
    for (char **target = targets; *target; target++)
        if (!egress_allow(draft->policy->egress, g_strstrip(*target), NULL, setting->origin,
                          error) ||
            !policy_broker(draft->policy, draft->host_env, parts[0], *target, error))
            return false;
    return true;
}

static bool grant_port(const Draft *draft, const Setting *setting, GError **error)
{
    return egress_add_tunnel(draft->policy->egress,
                             setting->key == KEY_PUBLISH ? TUNNEL_PUBLISH : TUNNEL_HOST_PORT,
                             setting->text, setting->origin, error);
}

/* A proxy's login goes to the edge, and is kept out of the record like any other secret. */
static bool use_proxies(Policy *policy, char **host_env, GError **error)
{
    guint first = policy->brokered->len;
    if (!egress_use_proxies(policy->egress, host_env, policy->brokered, error))
        return false;
    for (guint i = first; i < policy->brokered->len; i++) {
        const Secret *login = policy->brokered->pdata[i];
        if (secret_reveal(login).len >= POLICY_SECRET_BYTES_MIN &&
            !policy_keep_secret(policy, secret_name(login), secret_reveal(login).data, error))
            return false;
    }
    return true;
}

static bool grant_host(const Draft *draft, const Setting *setting, GError **error)
{
    return host_rule_grant(draft->policy->egress, setting, error);
}

static bool for_each(const Draft *draft, ConfigKey key,
                     bool (*take)(const Draft *, const Setting *, GError **), GError **error)
{
    const GPtrArray *settings = config_all(draft->policy->config, key);
    for (guint i = 0; i < settings->len; i++) {
        const Setting *setting = settings->pdata[i];
        if (!take(draft, setting, error))
            return fail_prefix(error, "%s: ", setting->origin);
    }
    return true;
}

/* As in curl, the first mapping that matches wins, so those of flags go first. */
static bool map_hosts(Policy *policy, ConfigSource source, GError **error)
{
    const GPtrArray *settings = config_all(policy->config, KEY_CONNECT_TO);
    for (guint i = 0; i < settings->len; i++) {
        const Setting *setting = settings->pdata[i];
        if (setting->source == source && !egress_connect_to(policy->egress, setting->text, error))
            return fail_prefix(error, "%s: ", setting->origin);
    }
    return true;
}

Policy *policy_new(Config *config, char **host_env, const AgentSettings *agent, GError **error)
{
    g_autoptr(Policy) policy = policy_new_empty(config);
    Draft draft = {policy, host_env};
    if (!for_each(&draft, KEY_ENV, pass_variable, error) ||
        !for_each(&draft, KEY_ALLOW, grant_host, error) ||
        !for_each(&draft, KEY_HOST_PORTS, grant_port, error) ||
        !for_each(&draft, KEY_PUBLISH, grant_port, error) ||
        !for_each(&draft, KEY_CREDENTIALS, grant_credential, error) ||
        !map_hosts(policy, FROM_FLAG, error) || !map_hosts(policy, FROM_OPERATOR, error) ||
        !agent_grant(policy, agent, error) || !use_proxies(policy, host_env, error))
        return NULL;
    return g_steal_pointer(&policy);
}
