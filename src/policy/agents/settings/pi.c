/* Reads the settings of the pi coding agent; see reader.h. Its models.json can give each provider a
 * base URL and a key, and can define more providers. Its settings.json chooses the model. */
#include "policy/agents/settings/reader.h"

#define MODELS_INSIDE ".pi/agent/models.json"
#define SETTINGS_INSIDE ".pi/agent/settings.json"

static void block_provider(AgentSettings *settings, const char *id, const char *what)
{
    g_autoptr(GError) error = NULL;
    reader_refuse(settings, what, &error);
    json_object_set_new(settings->provider_errors, id, json_text(error->message));
}

static void close_provider(AgentSettings *settings, const char *id)
{
    json_object_del(json_object_get(settings->preset->spec, "providers"), id);
    g_hash_table_remove(settings->gateways, id);
}

/* Adds a provider of the user's own to the preset. Returns NULL if its API is unknown. */
static json_t *define_provider(AgentSettings *settings, const char *id, const json_t *entry)
{
    const char *api =
        json_get_string(entry, "api")
            ?: json_get_text(json_array_get(json_object_get(entry, "models"), 0), "api");
    const char *like =
        g_str_equal(api, "openai-completions") || g_str_equal(api, "openai-responses") ? "openai"
        : g_str_equal(api, "anthropic-messages")                                       ? "anthropic"
        : g_str_equal(api, "google-generative-ai")                                     ? "google"
                                                                                       : NULL;
    json_t *provider = like ? preset_common_provider(like) : NULL;
    if (!provider)
        return NULL;
    g_autofree char *name = g_strconcat("PI_", id, "_KEY", NULL), *upper = g_ascii_strup(name, -1);
    json_object_del(provider, "host");
    json_object_del(json_object_get(provider, "gateway"), "variables");
    json_object_set_new(provider, "credentials",
                        json_pack("[s]", g_strcanon(upper, G_CSET_A_2_Z G_CSET_DIGITS, '_')));
    json_object_set_new(json_object_get(settings->preset->spec, "providers"), id, provider);
    return provider;
}

/* Only what is known to hold no credential goes into the sandbox. */
static json_t *entry_for_inside(const json_t *entry, const char *variable)
{
    json_t *models = json_deep_copy(json_object_get(entry, "models")), *model;
    json_t *overrides = json_deep_copy(json_object_get(entry, "modelOverrides"));
    for (size_t i = 0; (model = json_array_get(models, i)); i++) {
        json_object_del(model, "headers");
        json_object_del(model, "baseUrl");
    }
    const char *name;
    json_object_foreach (overrides, name, model)
        json_object_del(model, "headers");
    return json_pack(
        "{s:s, s:o*, s:O*, s:O*, s:O*, s:o*, s:o*}", "baseUrl", "{{base_url}}", "apiKey",
        variable ? json_sprintf("$%s", variable) : NULL, "api", json_object_get(entry, "api"),
        "authHeader", json_object_get(entry, "authHeader"), "compat",
        json_object_get(entry, "compat"), "models", models, "modelOverrides", overrides);
}

/* Returns the value of a key or a header. One that begins with "!" is a command, which is not run:
 * the provider is then refused. */
static char *resolve(AgentSettings *settings, const char *id, const char *text)
{
    if (*text != '!')
        return reader_expand(settings, text);
    g_autofree char *what = g_strdup_printf("a command for a key or header of the provider %s", id);
    block_provider(settings, id, what);
    return g_strdup("from-a-command");
}

static void take_url(AgentSettings *settings, const char *id, const json_t *entry)
{
    g_autofree char *origin = g_strdup_printf("providers.%s in pi's models.json", id);
    Gateway *gateway = reader_set_url(settings, id, json_get_string(entry, "baseUrl"), origin);
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(entry, "headers"), name, value) {
        g_autofree char *text = resolve(settings, id, json_string_value(value) ?: "");
        json_object_set_new(gateway->headers, name, json_text(text));
    }
    /* For Gemini's API, pi's base URL includes the version. */
    json_t *provider = reader_provider(settings, id);
    if (json_has_string(json_object_get(provider, "model_routes"),
                        "POST /v1beta/models/*:generateContent"))
        json_object_set_new(json_object_get(provider, "gateway"), "path", json_string("/v1beta"));
}

static void check_models(AgentSettings *settings, const char *id, const json_t *entry)
{
    const json_t *models = json_object_get(entry, "models");
    g_autofree char *what = g_strdup_printf("a model of the provider %s with its own baseUrl", id);
    for (size_t i = 0; i < json_array_size(models); i++) {
        const char *url = json_get_string(json_array_get(models, i), "baseUrl");
        if (url && !json_member_is(entry, "baseUrl", url))
            block_provider(settings, id, what);
    }
}

/* `entry` is the provider's member of models.json, or NULL. `saved` is the content of auth.json. */
static void take_provider(AgentSettings *settings, const char *id, const json_t *entry,
                          const json_t *saved)
{
    json_t *provider = reader_provider(settings, id);
    const char *variable =
        json_string_value(json_array_get(json_object_get(provider, "credentials"), 0));
    bool has_url = json_get_string(entry, "baseUrl") != NULL;
    const char *given = (has_url ? json_get_string(json_object_get(saved, id), "key") : NULL)
                            ?: json_get_string(entry, "apiKey");
    g_autofree char *key = given ? resolve(settings, id, given) : NULL;
    if (variable)
        reader_set(settings, variable, key, "pi's settings");
    check_models(settings, id, entry);
    if (has_url)
        take_url(settings, id, entry);
    else
        reader_gateway(settings, id)->is_for_api_keys_only = true;
    if (has_url || !json_object_get(json_object_get(provider, "gateway"), "files"))
        reader_add_file(provider, MODELS_INSIDE,
                        json_pack("{s:{s:o}}", "providers", id, entry_for_inside(entry, variable)));
}

/* An extension is a program, so the URL that it gives a provider cannot be known. */
static void check_extension(AgentSettings *settings, const char *path)
{
    g_autoptr(GString) text = settings->sources->read(path, NULL);
    if (!text || !strstr(text->str, "baseUrl"))
        return;
    g_autoptr(GRegex) regex =
        g_regex_new("registerProvider\\(\\s*[\"'`]([a-z0-9-]+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *what = g_strconcat("the extension ", path, NULL);
    for (g_regex_match(regex, text->str, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *id = g_match_info_fetch(match, 1);
        block_provider(settings, id, what);
    }
}

static void check_extensions(AgentSettings *settings, const char *directory)
{
    g_autofree char *top = g_build_filename(directory, "extensions", NULL);
    g_auto(GStrv) names = settings->sources->read ? settings->sources->list(top) : NULL;
    for (char **name = names; name && *name; name++) {
        for (const char *const *file = (const char *const[]){"", "index.ts", "index.js", NULL};
             *file; file++) {
            g_autofree char *path = g_build_filename(top, *name, *file, NULL);
            check_extension(settings, path);
        }
    }
}

/* Returns the provider that the command line or the settings choose, or NULL if they leave that
 * open. */
static char *chosen_provider(const AgentSettings *settings, const json_t *file)
{
    const char *model = reader_option(settings, "--model", NULL);
    const char *named = reader_option(settings, "--provider", NULL);
    if (named || !model)
        return g_strdup(named ?: json_get_string(file, "defaultProvider"));
    return strchr(model, '/') ? g_strndup(model, strcspn(model, "/")) : NULL;
}

static void pass_model(AgentSettings *settings, const json_t *file)
{
    for (const char *const *key =
             (const char *const[]){"defaultProvider", "defaultModel", "defaultThinkingLevel", NULL};
         *key; key++) {
        g_autoptr(json_t) more = json_pack("{s:{s:{s:s*}}}", "files", SETTINGS_INSIDE, *key,
                                           json_get_string(file, *key));
        preset_merge(settings->preset->spec, more);
    }
}

bool settings_read_pi(AgentSettings *settings, GError **error)
{
    /* Inside, pi would look there too, and miss the files that Postern writes for it. */
    if (reader_option(settings, "--agent-dir", NULL))
        return fail(error, "pi's --agent-dir does not work in a run; export PI_CODING_AGENT_DIR");
    g_autofree char *directory = reader_directory(settings, "PI_CODING_AGENT_DIR", ".pi/agent");
    g_autoptr(json_t) file = json_object(), models = json_object(), saved = json_object();
    if (!reader_merge(settings, file, directory, "settings.json", format_json, error) ||
        !reader_merge(settings, models, directory, "models.json", format_json, error) ||
        !reader_merge(settings, saved, directory, "auth.json", format_json, error))
        return false;
    g_autofree char *chosen = chosen_provider(settings, file);
    json_t *entries = json_object_get(models, "providers"), *each;
    const char *id;
    json_object_foreach (entries, id, each)
        if (!reader_provider(settings, id) && json_get_string(each, "baseUrl") &&
            (!chosen || g_str_equal(chosen, id)))
            define_provider(settings, id, each);
    if (chosen && !reader_provider(settings, chosen)) {
        g_autofree char *what = g_strconcat("the provider ", chosen, NULL);
        return reader_refuse(settings, what, error);
    }
    /* Without its saved login, pi would fall back to any other provider that has a key. */
    if (chosen && json_object_get(saved, chosen))
        reader_keep_provider(settings, chosen);
    json_object_foreach (json_object_get(settings->preset->spec, "providers"), id, each)
        take_provider(settings, id, json_object_get(entries, id), saved);
    check_extensions(settings, directory);
    /* A provider that cannot be followed need not stop a run that has chosen another. */
    json_object_foreach (settings->provider_errors, id, each)
        if (chosen && !g_str_equal(chosen, id))
            close_provider(settings, id);
    pass_model(settings, file);
    return true;
}
