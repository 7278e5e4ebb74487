/* Reads Codex's settings; see reader.h. Codex chooses one model provider, by its config.toml, then
 * the profile that is merged over that file, then its -c options. The chosen provider takes the
 * place of the preset's provider "openai". */
#include "policy/agents/cloud/choice.h"
#include "policy/agents/settings/reader.h"
#include "policy/agents/template.h"

#define PROVIDER "openai"
#define CONFIG_INSIDE ".codex/config.toml"
#define USUAL_URL "https://api.openai.com/v1"
#define PROFILE_SUFFIX ".config.toml"
#define BEDROCK "amazon-bedrock"
#define TOKEN_VARIABLE "CODEX_GATEWAY_KEY"

typedef struct {
    AgentSettings *settings;
    char *directory;
    char *path;          /* of the last file that was read, for messages */
    json_t *config;      /* all files and options, merged */
    json_t *overrides;   /* only the -c options */
    json_t *provider;    /* the preset's "openai" */
    const char *profile; /* as the command line names it, or NULL */
} Codex;

static void codex_clear(Codex *codex)
{
    g_free(codex->directory);
    g_free(codex->path);
    json_decref(codex->config);
    json_decref(codex->overrides);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Codex, codex_clear)

static bool has_switch(const Codex *codex, const char *name)
{
    return g_strv_contains((const char *const *)reader_arguments(codex->settings), name);
}

/* A value that is not valid TOML is a string. */
static void read_overrides(Codex *codex)
{
    g_autoptr(GPtrArray) pairs = reader_options(codex->settings, "--config", "-c");
    for (guint i = 0; i < pairs->len; i++) {
        g_auto(GStrv) parts = g_strsplit(pairs->pdata[i], "=", 2);
        if (g_strv_length(parts) != 2)
            continue;
        g_autofree char *quoted = g_strdup_printf("%s='%s'", parts[0], parts[1]);
        g_autoptr(json_t) one =
            format_toml(span_of(pairs->pdata[i]), NULL) ?: format_toml(span_of(quoted), NULL);
        preset_merge(codex->overrides, one);
    }
}

/* Earlier releases kept a profile in a table of config.toml, and later ones in a file. */
static bool read_profile(Codex *codex, GError **error)
{
    g_autofree char *name = g_strdup(codex->profile ?: json_get_string(codex->overrides, "profile")
                                         ?: json_get_string(codex->config, "profile"));
    if (!name)
        return true;
    g_autofree char *file = g_strconcat(name, PROFILE_SUFFIX, NULL);
    g_autoptr(json_t) table =
        json_deep_copy(json_object_get(json_object_get(codex->config, "profiles"), name));
    preset_merge(codex->config, table);
    g_autofree char *base = codex->path;
    codex->path = g_strdup_printf("%s with the profile %s", base, name);
    return reader_merge(codex->settings, codex->config, codex->directory, file, format_toml, error);
}

static bool read_layers(Codex *codex, GError **error)
{
    AgentSettings *settings = codex->settings;
    g_autoptr(json_t) variables = json_object();
    read_overrides(codex);
    if (!reader_merge(settings, variables, codex->directory, ".env", format_dotenv, error) ||
        !reader_merge(settings, codex->config, "/etc/codex", "config.toml", format_toml, error) ||
        (!has_switch(codex, "--ignore-user-config") &&
         !reader_merge(settings, codex->config, codex->path, NULL, format_toml, error)) ||
        !read_profile(codex, error))
        return false;
    reader_set_all(settings, variables, true, "Codex's .env");
    preset_merge(codex->config, codex->overrides);
    return reader_merge(settings, codex->config, "/etc/codex", "managed_config.toml", format_toml,
                        error);
}

/* Adds `values` to the config.toml that Codex gets in the sandbox. Takes ownership of them. */
static void tell_codex(const Codex *codex, json_t *values)
{
    g_autoptr(json_t) owned = values;
    json_t *lines = json_array();
    template_add_toml(lines, NULL, owned);
    reader_add_file(codex->provider, CONFIG_INSIDE, lines);
}

/* A gateway has its own names for models, so the user's choice of model must go with it. */
static void pass_model(const Codex *codex)
{
    static const char *const keys[] = {"model", "model_reasoning_effort", "model_context_window",
                                       "review_model"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        tell_codex(codex, json_pack("{s:O*}", keys[i], json_object_get(codex->config, keys[i])));
}

/* A script or a thread's command may choose a profile that this run was not set up for. Codex
 * ignores a missing profile, but stops at a missing provider and prints its name. So each other
 * profile that sets a provider gets a stub, in which the provider's name is a message. */
static void block_other_profiles(const Codex *codex)
{
    const SettingsSources *sources = codex->settings->sources;
    g_autofree char *chosen = g_strconcat(codex->profile ?: "", PROFILE_SUFFIX, NULL);
    g_auto(GStrv) names = sources->read ? sources->list(codex->directory) : NULL;
    for (char **name = names; name && *name; name++) {
        if (!g_str_has_suffix(*name, PROFILE_SUFFIX) || g_str_equal(*name, chosen))
            continue;
        g_autoptr(json_t) profile = json_object();
        if (reader_merge(codex->settings, profile, codex->directory, *name, format_toml, NULL) &&
            !json_object_get(profile, "model_provider") &&
            !json_object_get(profile, "model_providers") &&
            !json_object_get(profile, "openai_base_url"))
            continue;
        g_autofree char *path = g_strconcat(".codex/", *name, NULL);
        g_autoptr(json_t) files = json_pack("{s:{s:[s]}}", "files", path,
                                            "model_provider = \"Postern follows this profile only "
                                            "in: postern run -- codex -p NAME\"");
        preset_merge(codex->settings->preset->spec, files);
    }
}

/* Codex takes the key that `codex login` has saved, and never $OPENAI_API_KEY. */
static bool take_saved_key(const Codex *codex, GError **error)
{
    g_autoptr(json_t) saved = json_object();
    if (!reader_merge(codex->settings, saved, codex->directory, "auth.json", format_json, error))
        return false;
    reader_set(codex->settings, "OPENAI_API_KEY", json_get_string(saved, "OPENAI_API_KEY"),
               "Codex's auth.json");
    return true;
}

/* Current releases of Codex do not read $OPENAI_BASE_URL. The variable still says where
 * $OPENAI_API_KEY is meant to go, but says nothing about $CODEX_API_KEY. */
static bool check_variable(const Codex *codex, GError **error)
{
    AgentSettings *settings = codex->settings;
    const char *text = agent_settings_get(settings, "OPENAI_BASE_URL");
    const char *key = agent_settings_get(settings, "CODEX_API_KEY");
    reader_gateway(settings, PROVIDER)->is_for_api_keys_only = true;
    return !text || !key || g_str_has_prefix(text, USUAL_URL) ||
           g_strcmp0(key, agent_settings_get(settings, "OPENAI_API_KEY")) == 0 ||
           fail(error,
                "Codex does not read $OPENAI_BASE_URL, so it is not clear where $CODEX_API_KEY is "
                "meant to go; set openai_base_url in %s, or unset the variable",
                codex->path);
}

static Gateway *set_url(const Codex *codex, const char *text, const char *key)
{
    g_autofree char *origin = g_strdup_printf("%s in %s", key, codex->path);
    return reader_set_url(codex->settings, PROVIDER, text, origin);
}

static bool use_built_in(const Codex *codex, GError **error)
{
    const char *flag = json_get_string(codex->overrides, "openai_base_url");
    const char *text = json_get_text(codex->config, "openai_base_url");
    if (!*text)
        return check_variable(codex, error);
    if (flag)
        reader_set_url(codex->settings, PROVIDER, flag, "-c openai_base_url")->is_on_command_line =
            true;
    else
        set_url(codex, text, "openai_base_url");
    return take_saved_key(codex, error);
}

static void take_headers(const Codex *codex, json_t *table, Gateway *gateway)
{
    json_object_update(gateway->headers, json_object_get(table, "http_headers"));
    const char *name;
    json_t *variable;
    json_object_foreach (json_object_get(table, "env_http_headers"), name, variable) {
        const char *value = agent_settings_get(codex->settings, json_string_value(variable) ?: "");
        if (value)
            json_object_set_new(gateway->headers, name, json_text(value));
    }
}

/* Finds the key of the provider that `table` defines. If there is one, the table's "env_key" is
 * left naming the variable that will hold the placeholder. */
static bool take_key(const Codex *codex, json_t *table, GError **error)
{
    const char *token = json_get_string(table, "experimental_bearer_token");
    if (token && !json_get_string(table, "env_key")) {
        reader_set(codex->settings, TOKEN_VARIABLE, token, codex->path);
        json_object_set_new(table, "env_key", json_string(TOKEN_VARIABLE));
    }
    const char *variable = json_get_string(table, "env_key");
    if (!variable && json_is_true(json_object_get(table, "requires_openai_auth")))
        return take_saved_key(codex, error);
    json_object_set_new(codex->provider, "credentials", json_pack("[s*]", variable));
    if (variable)
        return config_check_variable(variable, error) ||
               fail_prefix(error, "env_key in %s: ", codex->path);
    json_object_del(codex->provider, "env");
    json_object_del(codex->provider, "files");
    return true;
}

/* Only what is known to hold no credential goes into the sandbox. */
static json_t *table_for_inside(const json_t *table, const char *id)
{
    static const char *const keys[] = {"name",
                                       "env_key",
                                       "wire_api",
                                       "query_params",
                                       "request_max_retries",
                                       "stream_max_retries",
                                       "stream_idle_timeout_ms",
                                       "requires_openai_auth",
                                       "supports_websockets"};
    json_t *inside = json_pack("{s:s, s:s}", "name", id, "base_url", "{{base_url}}");
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (json_object_get(table, keys[i]))
            json_object_set(inside, keys[i], json_object_get(table, keys[i]));
    return inside;
}

static bool use_custom_provider(const Codex *codex, const char *id, json_t *table, GError **error)
{
    g_autofree char *key = g_strconcat("model_providers.", id, NULL);
    if (!json_is_object(table))
        return fail(error, "%s: the model_provider is %s, but there is no table [%s]", codex->path,
                    id, key);
    if (json_object_get(table, "auth") || json_object_get(table, "aws") ||
        json_object_get(table, "gateway_oauth")) {
        g_autofree char *what = g_strdup_printf("the provider %s in %s", id, codex->path);
        return reader_refuse(codex->settings, what, error);
    }
    const json_t *flags = json_object_get(json_object_get(codex->overrides, "model_providers"), id);
    Gateway *gateway = set_url(codex, json_get_string(table, "base_url") ?: USUAL_URL, key);
    gateway->is_on_command_line = json_object_get(flags, "base_url") != NULL;
    take_headers(codex, table, gateway);
    if (!take_key(codex, table, error))
        return false;
    /* This provider has its own URL, so $OPENAI_BASE_URL does not apply, even if its key is
     * OpenAI's. */
    json_object_del(json_object_get(codex->provider, "gateway"), "variables");
    tell_codex(codex, json_pack("{s:s, s:{s:o}}", "model_provider", id, "model_providers", id,
                                table_for_inside(table, id)));
    return true;
}

/* Handles Codex's built-in providers for a local server, ollama and lmstudio. Their names cannot be
 * redefined, so the sandbox gets a custom provider called "local". */
static bool use_local(const Codex *codex, const char *id, GError **error)
{
    AgentSettings *settings = codex->settings;
    const char *port = agent_settings_get(settings, "CODEX_OSS_PORT")
                           ?: g_str_equal(id, "lmstudio") ? "1234"
                                                          : "11434";
    g_autofree char *usual = g_strdup_printf("http://localhost:%s/v1", port);
    const char *text = agent_settings_get(settings, "CODEX_OSS_BASE_URL") ?: usual;
    g_autoptr(json_t) table = json_pack("{s:o}", "base_url", json_text(text));
    if (!use_custom_provider(codex, "local", table, error))
        return false;
    if (has_switch(codex, "--oss"))
        reader_set_url(settings, PROVIDER, text, "--oss")->is_on_command_line = true;
    else
        set_url(codex, text, "model_provider")->is_on_command_line =
            json_object_get(codex->overrides, "model_provider") != NULL;
    return true;
}

/* Handles Codex's built-in provider for Amazon Bedrock. `table` may be NULL. */
static bool use_bedrock(Codex *codex, json_t *table, GError **error)
{
    AgentSettings *settings = codex->settings;
    const json_t *aws = json_object_get(table, "aws");
    g_autofree char *origin = g_strconcat("the provider " BEDROCK " in ", codex->path, NULL);
    if (json_object_get(table, "base_url") || json_object_get(table, "auth") ||
        json_object_get(aws, "credential_export"))
        return reader_refuse(settings, origin, error);
    /* Codex prefers keys in variables to $AWS_PROFILE, and its own setting to both. */
    if (agent_settings_get(settings, "AWS_ACCESS_KEY_ID"))
        reader_set(settings, "AWS_PROFILE", "", codex->path);
    reader_set(settings, "AWS_PROFILE", json_get_string(aws, "profile"), codex->path);
    reader_set(settings, "AWS_REGION", json_get_string(aws, "region"), codex->path);
    take_headers(codex, table, reader_gateway(settings, PROVIDER));
    if (!cloud_choose(settings, "codex-bedrock", origin, error))
        return false;
    codex->provider = reader_provider(settings, "mantle");
    pass_model(codex);
    tell_codex(codex, json_pack("{s:s}", "model_provider", BEDROCK));
    return true;
}

bool settings_read_codex(AgentSettings *settings, GError **error)
{
    g_auto(Codex) codex = {settings,
                           reader_directory(settings, "CODEX_HOME", ".codex"),
                           .config = json_object(),
                           .overrides = json_object(),
                           .provider = reader_provider(settings, PROVIDER),
                           .profile = reader_option(settings, "--profile", "-p")};
    codex.path = g_build_filename(codex.directory, "config.toml", NULL);
    if (!codex.provider)
        return true;
    if (!read_layers(&codex, error))
        return false;
    const char *back_end = json_get_string(codex.config, "chatgpt_base_url");
    if (back_end && !g_str_has_prefix(back_end, "https://chatgpt.com/"))
        settings->login_conflict = g_strconcat("chatgpt_base_url in ", codex.path, NULL);
    pass_model(&codex);
    block_other_profiles(&codex);

    const char *id = json_get_string(codex.config, "model_provider") ?: PROVIDER;
    if (has_switch(&codex, "--oss"))
        return use_local(&codex,
                         reader_option(settings, "--local-provider", NULL)
                             ?: json_get_text(codex.config, "oss_provider"),
                         error);
    json_t *table = json_object_get(json_object_get(codex.config, "model_providers"), id);
    if (g_str_equal(id, PROVIDER))
        return use_built_in(&codex, error);
    if (g_str_equal(id, BEDROCK))
        return use_bedrock(&codex, table, error);
    if (!table && (g_str_equal(id, "ollama") || g_str_equal(id, "lmstudio")))
        return use_local(&codex, id, error);
    return use_custom_provider(&codex, id, table, error);
}
