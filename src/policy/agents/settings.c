#include "policy/agents/settings.h"

#include "policy/agents/cloud/choice.h"
#include "policy/agents/settings/project_files.h"
#include "policy/agents/settings/reader.h"

static const SettingsReader readers[] = {
    {"aider", settings_read_aider},
    {"claude", settings_read_claude},
    {"codex", settings_read_codex},
    {"gemini", settings_read_gemini},
    {"opencode", settings_read_opencode},
    {"copilot", settings_read_copilot},
    {"pi", settings_read_pi},
    {"qwen", settings_read_qwen},
};

/* The last of a list of NAME or NAME=VALUE settings that has this name, or NULL. */
static const Setting *find_pair(const Config *config, ConfigKey key, const char *name)
{
    const GPtrArray *all = config_all(config, key);
    for (guint i = all->len; i-- > 0;) {
        const Setting *setting = all->pdata[i];
        if (span_is((Span){setting->text, strcspn(setting->text, "=")}, name))
            return setting;
    }
    return NULL;
}

/* Returns the value that the `env` setting, or else the preset, gives the variable `name` in the
 * sandbox, or NULL. */
static const char *passed_value(const AgentSettings *settings, const char *name)
{
    const Setting *setting = find_pair(settings->sources->whole, KEY_ENV, name);
    const char *equals = setting ? strchr(setting->text, '=') : NULL;
    if (!setting)
        return json_get_string(json_object_get(settings->preset->spec, "env"), name);
    return equals ? equals + 1 : g_environ_getenv(settings->sources->env, name);
}

static void add_passed_variables(AgentSettings *settings)
{
    const GPtrArray *all = config_all(settings->sources->whole, KEY_ENV);
    for (guint i = 0; i < all->len; i++) {
        const Setting *setting = all->pdata[i];
        g_auto(GStrv) parts = g_strsplit(setting->text, "=", 2);
        if (parts[0])
            reader_set(settings, parts[0], parts[1], setting->origin);
    }
}

static bool is_passed_in(const AgentSettings *settings, const char *variable)
{
    return find_pair(settings->sources->whole, KEY_ENV, variable) != NULL;
}

static bool check_unsupported(AgentSettings *settings, GError **error)
{
    g_auto(GStrv) names = cloud_other_switches(settings);
    for (char **name = names; *name; name++) {
        if (!reader_is_on(agent_settings_get(settings, *name)))
            continue;
        g_autofree char *origin = reader_origin(settings, *name);
        if (settings->cloud)
            return fail(error, "%s and %s make %s use different model services; remove one of them",
                        settings->cloud->origin, origin, settings->preset->name);
        if (!find_pair(settings->sources->config, KEY_ENV, *name))
            return fail(error,
                        "%s makes %s use a model service that Postern does not support, so the run "
                        "does not start\n"
                        "remove that setting; or pass it in with --env %s, and add --credential "
                        "NAME=HOST, where $NAME holds the service's key and HOST is its host name",
                        origin, settings->preset->name, *name);
        settings->is_set_up_by_hand = true;
    }
    return true;
}

/* An agent's own files outrank the variables, and those outrank the preset. */
static bool choose_base_url(AgentSettings *settings, const char *name, const json_t *provider,
                            GError **error)
{
    Gateway *gateway = reader_gateway(settings, name);
    g_auto(GStrv) variables =
        json_to_strv(json_object_get(json_object_get(provider, "gateway"), "variables"));
    for (char **variable = variables; *variable; variable++) {
        const char *passed = passed_value(settings, *variable);
        const char *value = agent_settings_get(settings, *variable) ?: passed;
        g_autofree char *origin = reader_origin(settings, *variable);
        if (!gateway->text && value && *value)
            reader_set_url(settings, name, value, origin);
        if (!passed || !*passed)
            continue;
        if (g_strcmp0(passed, gateway->text) != 0)
            return fail(error,
                        "%s and the %s that --env or Postern's config passes in are different base "
                        "URLs; remove one of them",
                        gateway->origin, *variable);
        gateway->is_named_by_operator = true;
    }
    if (!gateway->text && json_get_string(provider, "base_url"))
        reader_set_url(settings, name, json_get_string(provider, "base_url"), "Postern's config")
            ->is_from_postern_config = true;
    return true;
}

/* Finds the provider's URL according to the preset and Postern's config alone. Returns false if
 * those give none. */
static bool usual_url(const json_t *provider, BaseUrl *url)
{
    g_autofree char *own =
        g_strconcat("https://", json_get_text(provider, "host"),
                    json_get_text(json_object_get(provider, "gateway"), "path"), NULL);
    return base_url_parse(json_get_string(provider, "base_url") ?: own, url, NULL);
}

static bool has_host_port(const Config *config, uint16_t port)
{
    g_auto(GStrv) ports = config_texts(config, KEY_HOST_PORTS);
    g_autofree char *text = g_strdup_printf("%u", port);
    return g_strv_contains((const char *const *)ports, text);
}

static bool check_command_line(AgentSettings *settings, const Gateway *gateway, GError **error)
{
    const BaseUrl *url = &gateway->url;
    if (!gateway->is_on_command_line || !url->has_alias)
        return true;
    settings->is_set_up_by_hand = true;
    return (url->is_loopback && has_host_port(settings->sources->config, url->port)) ||
           fail(error,
                "%s: a run cannot reach this gateway by that URL, and Postern does not rewrite the "
                "agent's command line; name the gateway in the agent's own config instead",
                gateway->origin);
}

/* An internal run is not given the `credentials` setting. If that setting binds a provider's key to
 * another host, the internal run would send the key to the wrong place, so it is refused. */
static bool check_credentials(const AgentSettings *settings, char **names, GError **error)
{
    const SettingsSources *sources = settings->sources;
    for (char **name = names; sources->whole != sources->config && *name; name++) {
        const Setting *binding = find_pair(sources->whole, KEY_CREDENTIALS, *name);
        if (binding && agent_settings_get(settings, *name))
            return fail(
                error,
                "%s: a review does not follow `credentials`, and would send $%s to the provider's "
                "own host; to name your gateway, set the provider's base_url in Postern's config",
                binding->origin, *name);
    }
    return true;
}

/* Whether the base URL `text` comes from the environment or the `env` setting, and not only from
 * one of the agent's files. */
static bool is_set_by_variable(const AgentSettings *settings, const json_t *provider,
                               const char *text)
{
    g_auto(GStrv) variables =
        json_to_strv(json_object_get(json_object_get(provider, "gateway"), "variables"));
    bool found = false;
    for (char **name = variables; *name; name++)
        found |= g_strcmp0(text, g_environ_getenv(settings->sources->env, *name)) == 0 ||
                 g_strcmp0(text, passed_value(settings, *name)) == 0;
    return found;
}

static bool resolve_gateway(AgentSettings *settings, const char *name, const json_t *provider,
                            GError **error)
{
    Gateway *gateway = reader_gateway(settings, name);
    bool is_from_reader = gateway->text != NULL;
    if (!choose_base_url(settings, name, provider, error))
        return false;
    BaseUrl *url = &gateway->url, usual;
    bool has_usual = usual_url(provider, &usual);
    if (!gateway->text) {
        g_hash_table_remove(settings->gateways, name);
        if (has_usual)
            project_files_check(settings, name, &usual, false);
        g_auto(GStrv) names = json_to_strv(json_object_get(provider, "credentials"));
        return check_credentials(settings, names, error);
    }
    if (!base_url_parse(gateway->text, url, error))
        return fail_prefix(error, "%s: ", gateway->origin);
    project_files_check(settings, name, url, is_set_by_variable(settings, provider, gateway->text));
    gateway->is_at_preset_host =
        has_usual && base_url_is_at(url, &usual.inside.host, usual.inside.port);
    gateway->is_named_by_operator |= gateway->is_at_preset_host;
    if (gateway->is_at_preset_host && !is_from_reader && !json_object_get(provider, "base_url") &&
        (!*url->path || g_str_equal(url->path, usual.path))) {
        g_hash_table_remove(settings->gateways, name);
        return true;
    }
    if (!gateway->is_at_preset_host && !gateway->is_for_api_keys_only && !settings->login_conflict)
        settings->login_conflict = g_strdup(gateway->origin);
    return check_command_line(settings, gateway, error);
}

static bool find_reader(const Preset *preset, const SettingsReader **reader, GError **error)
{
    const char *name = json_get_string(preset->spec, "settings");
    for (size_t i = 0; name && i < G_N_ELEMENTS(readers); i++)
        if (g_str_equal(readers[i].name, name))
            *reader = &readers[i];
    return *reader || !name ||
           fail(error, "agents.%s.settings: expected the name of a built-in preset", preset->name);
}

static bool read_sources(AgentSettings *settings, GError **error)
{
    const SettingsReader *reader = NULL;
    add_passed_variables(settings);
    if (!find_reader(settings->preset, &reader, error) ||
        (reader && !reader->read(settings, error)) ||
        !cloud_follow_switches(settings, is_passed_in, error) ||
        !check_unsupported(settings, error))
        return false;
    const char *name;
    json_t *provider;
    json_object_foreach (json_object_get(settings->preset->spec, "providers"), name, provider)
        if (!settings->is_set_up_by_hand && !resolve_gateway(settings, name, provider, error))
            return false;
    return !settings->cloud || cloud_add_gateways(settings, error);
}

AgentSettings *agent_settings_read(const SettingsSources *sources, GError **error)
{
    g_autoptr(AgentSettings) settings = g_new(AgentSettings, 1);
    *settings = (AgentSettings){.variables = g_strdupv(sources->env),
                                .gateways = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                                  (GDestroyNotify)gateway_free),
                                .origins = json_object(),
                                .provider_errors = json_object(),
                                .project_files = json_object(),
                                .sources = sources};
    g_autofree char *name = preset_choose(sources->config, sources->command);
    if (!preset_check_own(sources->config, error) ||
        (name && (!(settings->preset = preset_named(sources->config, name, error)) ||
                  !read_sources(settings, error))))
        return NULL;
    settings->own_keys = sources->read ? g_strdupv(settings->variables) : g_new0(char *, 1);
    settings->keys = g_strdupv(settings->own_keys);
    settings->sources = NULL;
    return g_steal_pointer(&settings);
}
