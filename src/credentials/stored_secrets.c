#include "credentials/stored_secrets.h"

#include "policy/agents/preset.h"
#include "policy/config/profile.h"
#include "policy/forge/remote.h"
#include "policy/mcp.h"

char *stored_repo_scope(const char *origin, const char *git_dir)
{
    g_autoptr(Remote) remote = origin ? remote_parse(origin, NULL, NULL) : NULL;
    g_autofree char *place =
        remote ? g_strconcat(remote->authority, "/", remote->path, NULL) : NULL;
    g_autofree char *name = place ? g_ascii_strdown(place, -1) : g_utf8_make_valid(git_dir, -1);
    return g_strconcat("repo:", name, NULL);
}

/* The entries that a run may choose from. */
typedef struct {
    const json_t *entries;
    bool are_in_scope; /* a server has left out those of other scopes already */
} Offer;

typedef bool (*Wanted)(const json_t *entry, const void *data);

/* For each name, takes the entry of this class from the first of `scopes` that has one, and returns
 * those that are `wanted`. An empty string in `scopes` matches nothing. */
static json_t *choose(Offer offer, const char *class, const char *const *scopes, Wanted wanted,
                      const void *data)
{
    g_autoptr(json_t) names = json_object();
    json_t *chosen = json_array();
    for (; *scopes; scopes++) {
        for (size_t i = 0; i < json_array_size(offer.entries); i++) {
            json_t *entry = json_array_get(offer.entries, i);
            const char *name = json_get_string(entry, "name");
            if (!json_member_is(entry, "class", class) ||
                !(offer.are_in_scope || json_member_is(entry, "scope", *scopes)) ||
                json_object_get(names, name))
                continue;
            json_object_set_new(names, name, json_true());
            if (wanted(entry, data))
                json_array_append(chosen, entry);
        }
    }
    return chosen;
}

/* Takes `chosen`. */
static json_t *open_chosen(const CredentialSource *source, const Vault *vault, json_t *chosen,
                           GError **error)
{
    g_autoptr(json_t) owned = chosen;
    return source->open_entries(source, vault, owned, error);
}

static char *channel_scope(const Config *config)
{
    return g_strconcat("channel:", config_text(config, KEY_CHANNEL), NULL);
}

typedef struct {
    const Preset *preset;
    char **env;
} KeyChoice;

static bool is_wanted_key(const json_t *entry, const void *data)
{
    const KeyChoice *choice = data;
    const char *name = json_get_string(entry, "name");
    return preset_reads_key(choice->preset, name) && !*(g_environ_getenv(choice->env, name) ?: "");
}

static json_t *choose_keys(Offer offer, const Config *config, const Preset *preset, char **env)
{
    g_autofree char *channel = channel_scope(config);
    return preset ? choose(offer, CLASS_MODEL, (const char *const[]){"user", channel, "org", NULL},
                           is_wanted_key, &(KeyChoice){preset, env})
                  : json_array();
}

json_t *stored_choose_keys(const json_t *all, const Config *config, char **command, char **env)
{
    g_autofree char *name = json_array_size(all) > 0 ? preset_choose(config, command) : NULL;
    g_autoptr(Preset) preset = name ? preset_named(config, name, NULL) : NULL;
    return choose_keys((Offer){all}, config, preset, env);
}

bool stored_add_model_keys(const CredentialSource *source, const Vault *vault, AgentSettings *agent,
                           GError **error)
{
    g_autoptr(json_t) all = source->list_entries(source, vault, error);
    g_autoptr(json_t) keys =
        all ? open_chosen(source, vault,
                          choose_keys((Offer){all, !source->is_personal}, vault->config,
                                      agent->preset, agent->keys),
                          error)
            : NULL;
    for (size_t i = 0; i < json_array_size(keys); i++)
        agent->keys =
            g_environ_setenv(agent->keys, json_get_string(json_array_get(keys, i), "name"),
                             json_get_string(json_array_get(keys, i), "value"), TRUE);
    return keys != NULL;
}

static bool is_wanted_variable(const json_t *entry, const void *env)
{
    return !g_environ_getenv((char **)env, json_get_string(entry, "name"));
}

static json_t *choose_variables(Offer offer, const Config *config, const char *project,
                                const char *repo_scope, char **env)
{
    g_autofree char *channel = channel_scope(config), *lower = g_ascii_strdown(project ?: "", -1);
    g_autofree char *project_scope = g_strconcat("project:", lower, NULL);
    return choose(
        config_is_public(config) ? (Offer){0} : offer, CLASS_VARIABLE,
        (const char *const[]){repo_scope ?: "", project_scope, "user", channel, "org", NULL},
        is_wanted_variable, env);
}

json_t *stored_choose_variables(const json_t *all, const Config *config, const char *project,
                                const char *repo_scope, char **env)
{
    return choose_variables((Offer){all}, config, project, repo_scope, env);
}

bool stored_grant_variables(const CredentialSource *source, const char *state, Policy *policy,
                            const char *project, const char *repo_scope, GError **error)
{
    Vault vault = {state, policy->config};
    g_autoptr(json_t) all = source->list_entries(source, &vault, error);
    g_autoptr(json_t) variables =
        all ? open_chosen(source, &vault,
                          choose_variables((Offer){all, !source->is_personal}, policy->config,
                                           project, repo_scope, policy->env),
                          error)
            : NULL;
    for (size_t i = 0; i < json_array_size(variables); i++) {
        const json_t *entry = json_array_get(variables, i);
        g_auto(GStrv) hosts =
            json_to_strv(json_object_get(json_object_get(entry, "meta"), "hosts"));
        if (!policy_add_secret(policy, json_get_string(entry, "name"),
                               json_get_string(entry, "value"), hosts, error))
            return fail_prefix(error, "the secret %s: ", json_get_string(entry, "name"));
    }
    return variables != NULL;
}

static bool is_wanted_server(const json_t *entry, const void *profile)
{
    return mcp_is_for_profile(entry, profile);
}

static json_t *choose_servers(Offer offer, const Config *config)
{
    g_autofree char *channel = channel_scope(config);
    return choose(config_is_public(config) ? (Offer){0} : offer, CLASS_MCP,
                  (const char *const[]){"org", channel, "user", NULL}, is_wanted_server,
                  profile_name(config));
}

json_t *stored_choose_servers(const json_t *all, const Config *config)
{
    return choose_servers((Offer){all}, config);
}

bool stored_grant_servers(const CredentialSource *source, const char *state, Policy *policy,
                          GError **error)
{
    Vault vault = {state, policy->config};
    g_autoptr(json_t) all = source->list_entries(source, &vault, error);
    g_autoptr(json_t) servers =
        all ? open_chosen(source, &vault,
                          choose_servers((Offer){all, !source->is_personal}, policy->config), error)
            : NULL;
    for (size_t i = 0; i < json_array_size(servers); i++)
        if (!mcp_grant(policy, json_array_get(servers, i), error))
            return false;
    return servers != NULL;
}
