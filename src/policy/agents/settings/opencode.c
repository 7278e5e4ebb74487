/* Reads opencode's settings; see reader.h. opencode's config can give each provider a base URL, and
 * can define more providers. */
#include "policy/agents/settings/reader.h"
#include "policy/agents/template.h"

#define CONFIG_INSIDE ".config/opencode/opencode.json"
#define COMPATIBLE "@ai-sdk/openai-compatible"

typedef struct {
    AgentSettings *settings;
    const char *directory;
    const json_t *config;
    const json_t *saved; /* the keys of `opencode auth login` */
    const char *model;   /* PROVIDER/MODEL, or NULL */
} Opencode;

static gboolean fill_reference(const GMatchInfo *match, GString *out, void *data)
{
    const Opencode *opencode = data;
    const AgentSettings *settings = opencode->settings;
    g_autofree char *kind = g_match_info_fetch(match, 1), *name = g_match_info_fetch(match, 2);
    if (g_str_equal(kind, "env")) {
        g_string_append(out, agent_settings_get(settings, name) ?: "");
        return FALSE;
    }
    g_autofree char *path =
        g_str_has_prefix(name, "~/") ? reader_directory(settings, NULL, name + 2)
        : g_path_is_absolute(name)   ? g_strdup(name)
                                     : g_build_filename(opencode->directory, name, NULL);
    g_autoptr(GString) text = settings->sources->read ? settings->sources->read(path, NULL) : NULL;
    g_string_append(out, text ? g_strstrip(text->str) : "");
    return FALSE;
}

/* Returns the string `value` with each {env:NAME} and {file:PATH} filled in, or NULL if the result
 * is empty. */
static char *resolve(const Opencode *opencode, const json_t *value)
{
    if (!json_is_string(value))
        return NULL;
    g_autoptr(GRegex) regex = g_regex_new("\\{(env|file):([^}]+)\\}", G_REGEX_RAW, 0, NULL);
    g_autofree char *text = g_regex_replace_eval(regex, json_string_value(value), -1, 0, 0,
                                                 fill_reference, (void *)opencode, NULL);
    return text && *text ? g_steal_pointer(&text) : NULL;
}

static bool names_provider(const char *model, const char *id)
{
    return model && span_is((Span){model, strcspn(model, "/")}, id);
}

/* Returns a provider for the preset, with the API of the npm package that `entry` names, or NULL
 * for an unknown package. */
static json_t *define_provider(const json_t *entry)
{
    static const char *const kinds[][2] = {{COMPATIBLE, "openai"},
                                           {"@ai-sdk/openai", "openai"},
                                           {"@ai-sdk/anthropic", "anthropic"},
                                           {"@ai-sdk/google", "google"}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!g_str_equal(kinds[i][0], json_get_string(entry, "npm") ?: COMPATIBLE))
            continue;
        json_t *provider = preset_common_provider(kinds[i][1]);
        const char *path = g_str_equal(kinds[i][1], "google") ? "/v1beta" : "/v1";
        json_object_del(provider, "host");
        json_object_set_new(provider, "gateway", json_pack("{s:s}", "path", path));
        json_object_set_new(provider, "credentials",
                            json_incref(json_object_get(entry, "env")) ?: json_array());
        return provider;
    }
    return NULL;
}

/* Returns the name of the variable that holds the provider's key, and sets that variable if the key
 * came from a file. Returns NULL if opencode has no key for this provider. */
static char *take_key(const Opencode *opencode, const char *id, const json_t *options)
{
    const char *given = json_get_text(options, "apiKey");
    if (g_regex_match_simple("^\\{env:[A-Za-z_]\\w*\\}$", given,
                             G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
        return g_strndup(given + strlen("{env:"), strlen(given) - strlen("{env:}"));
    g_autofree char *key =
        resolve(opencode, json_object_get(options, "apiKey"))
            ?: g_strdup(json_get_string(json_object_get(opencode->saved, id), "key"));
    if (!key)
        return NULL;
    g_autofree char *name = g_strconcat("OPENCODE_", id, "_KEY", NULL);
    char *variable = g_strcanon(g_ascii_strup(name, -1), G_CSET_A_2_Z G_CSET_DIGITS, '_');
    reader_set(opencode->settings, variable, key, "opencode's config");
    return variable;
}

/* Only what is known to hold no credential goes into the sandbox. */
static json_t *entry_for_inside(const json_t *entry, const char *variable)
{
    json_t *models = json_deep_copy(json_object_get(entry, "models")), *model;
    const char *name;
    json_object_foreach (models, name, model)
        json_object_del(model, "headers");
    return json_pack("{s:s*, s:s*, s:o*, s:{s:s, s:o*}}", "npm", json_get_string(entry, "npm"),
                     "name", json_get_string(entry, "name"), "models", models, "options", "baseURL",
                     "{{base_url}}", "apiKey",
                     variable ? json_sprintf("{env:%s}", variable) : NULL);
}

static void take_provider(const Opencode *opencode, const char *id, const json_t *entry)
{
    AgentSettings *settings = opencode->settings;
    const json_t *options = json_object_get(entry, "options");
    g_autofree char *url = resolve(opencode, json_object_get(options, "baseURL"))
                               ?: resolve(opencode, json_object_get(entry, "api"));
    json_t *provider = reader_provider(settings, id);
    bool is_wanted = !opencode->model || names_provider(opencode->model, id) ||
                     names_provider(json_get_string(opencode->config, "small_model"), id);
    if (!provider && url && is_wanted && (provider = define_provider(entry)))
        json_object_set_new(json_object_get(settings->preset->spec, "providers"), id, provider);
    const json_t *variables = json_object_get(json_object_get(provider, "gateway"), "variables");
    if (!provider || !(url || agent_settings_get(
                                  settings, json_string_value(json_array_get(variables, 0)) ?: "")))
        return;

    g_autofree char *origin = g_strdup_printf("provider.%s in opencode's config", id);
    Gateway *gateway =
        url ? reader_set_url(settings, id, url, origin) : reader_gateway(settings, id);
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(options, "headers"), name, value) {
        g_autofree char *text = resolve(opencode, value);
        if (text)
            json_object_set_new(gateway->headers, name, json_text(text));
    }
    g_autofree char *variable = take_key(opencode, id, options);
    if (variable)
        json_object_set_new(provider, "credentials", json_pack("[s]", variable));
    else if (!json_object_get(provider, "host"))
        variable = g_strdup(
            json_string_value(json_array_get(json_object_get(provider, "credentials"), 0)));
    reader_add_file(provider, CONFIG_INSIDE,
                    json_pack("{s:{s:o}}", "provider", id, entry_for_inside(entry, variable)));
}

static bool read_config(const AgentSettings *settings, const char *directory, json_t *config,
                        GError **error)
{
    static const char *const names[] = {"config.json", "opencode.json", "opencode.jsonc"};
    const char *file = agent_settings_get(settings, "OPENCODE_CONFIG");
    const char *more = agent_settings_get(settings, "OPENCODE_CONFIG_DIR");
    const char *content = agent_settings_get(settings, "OPENCODE_CONFIG_CONTENT");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (!reader_merge(settings, config, directory, names[i], format_json, error))
            return false;
    if (file && !reader_merge(settings, config, file, NULL, format_json, error))
        return false;
    for (size_t i = 1; more && i < G_N_ELEMENTS(names); i++)
        if (!reader_merge(settings, config, more, names[i], format_json, error))
            return false;
    g_autoptr(json_t) inline_config = format_json(span_of(content ?: ""), error);
    preset_merge(config, inline_config);
    return inline_config || fail_prefix(error, "$OPENCODE_CONFIG_CONTENT: ");
}

/* Without its model, opencode would take any provider that has a key. */
static bool pass_model(const Opencode *opencode, const char *key, GError **error)
{
    AgentSettings *settings = opencode->settings;
    g_autofree char *model = resolve(opencode, json_object_get(opencode->config, key));
    g_autofree char *id = model ? g_strndup(model, strcspn(model, "/")) : NULL;
    if (model && reader_provider(settings, id)) {
        g_autoptr(json_t) files =
            json_pack("{s:{s:{s:o}}}", "files", CONFIG_INSIDE, key, json_text(model));
        preset_merge(settings->preset->spec, files);
    } else if (model && g_str_equal(key, "model") && g_strcmp0(model, opencode->model) == 0) {
        g_autofree char *what = g_strdup_printf("the model %s in opencode's config", model);
        return reader_refuse(settings, what, error);
    }
    return true;
}

bool settings_read_opencode(AgentSettings *settings, GError **error)
{
    g_autofree char *configs = reader_directory(settings, "XDG_CONFIG_HOME", ".config");
    g_autofree char *data = reader_directory(settings, "XDG_DATA_HOME", ".local/share");
    g_autofree char *directory = g_build_filename(configs, "opencode", NULL);
    g_autoptr(json_t) config = json_object(), saved = json_object();
    if (!read_config(settings, directory, config, error) ||
        !reader_merge(settings, saved, data, "opencode/auth.json", format_json, error))
        return false;
    Opencode opencode = {settings, directory, config, saved};
    g_autofree char *usual = resolve(&opencode, json_object_get(config, "model"));
    opencode.model = reader_option(settings, "--model", "-m") ?: usual;

    /* A provider that the config leaves out may still have a base URL in a variable, and a saved
     * key. */
    g_autoptr(json_t) entries = json_object();
    const char *id;
    json_t *entry;
    json_object_foreach (json_object_get(settings->preset->spec, "providers"), id, entry)
        json_object_set_new(entries, id, json_object());
    json_object_update(entries, json_object_get(config, "provider"));
    json_object_foreach (entries, id, entry) {
        if (json_has_string(json_object_get(config, "disabled_providers"), id))
            json_object_del(json_object_get(settings->preset->spec, "providers"), id);
        else
            take_provider(&opencode, id, entry);
    }
    return pass_model(&opencode, "model", error) && pass_model(&opencode, "small_model", error);
}
