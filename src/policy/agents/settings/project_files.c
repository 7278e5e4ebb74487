#include "policy/agents/settings/project_files.h"

#include "policy/agents/cloud/choice.h"
#include "policy/agents/template.h"

/* Each of these parsers returns what a file sets, keyed by the name of a variable or a provider. */

static json_t *claude_values(Span text, GError **error)
{
    g_autoptr(json_t) file = format_json(text, error);
    return file ? json_incref(json_object_get(file, "env")) ?: json_object() : NULL;
}

static json_t *aider_values(Span text, GError **error)
{
    g_autoptr(json_t) file = format_yaml(text, error);
    return file ? json_pack("{s:O*}", "OPENAI_API_BASE", json_object_get(file, "openai-api-base"))
                : NULL;
}

static json_t *opencode_values(Span text, GError **error)
{
    g_autoptr(json_t) file = format_json(text, error);
    json_t *values = file ? json_object() : NULL, *entry;
    const char *id;
    json_object_foreach (json_object_get(file, "provider"), id, entry)
        json_object_set(values, id, template_find(entry, "options.baseURL"));
    return values;
}

/* An earlier row takes precedence. Codex has no row, since it takes no provider from a project. */
static const struct {
    const char *reader;
    const char *name;
    SettingsFormat values;
} files[] = {
    {"aider", ".aider.conf.yml", aider_values},
    {"aider", ".env", format_dotenv},
    {"claude", ".claude/settings.local.json", claude_values},
    {"claude", ".claude/settings.json", claude_values},
    {"gemini", ".gemini/.env", format_dotenv},
    {"gemini", ".env", format_dotenv},
    {"opencode", ".opencode/opencode.jsonc", opencode_values},
    {"opencode", ".opencode/opencode.json", opencode_values},
    {"opencode", "opencode.jsonc", opencode_values},
    {"opencode", "opencode.json", opencode_values},
    {"qwen", ".qwen/.env", format_dotenv},
    {"qwen", ".env", format_dotenv},
};

typedef struct {
    AgentSettings *settings;
    const char *provider;
    const BaseUrl *in_force;
    char **variables;   /* the variables that can hold the provider's base URL */
    bool found_setting; /* a file has named a URL, so files of lower precedence do not count */
} Search;

/* Returns advice on how the user can choose the URL in their own settings. */
static char *advice(const Search *search)
{
    const char *agent = search->settings->preset->name;
    const Gateway *gateway = g_hash_table_lookup(search->settings->gateways, search->provider);
    g_autofree char *usual = base_url_print(search->in_force);
    if (gateway && !gateway->is_from_postern_config)
        return g_strdup_printf(
            "the project's setting differs from %s; make the two agree, or put this in Postern's "
            "config and export the URL: agents: {%s: {settings: null}}",
            gateway->origin, agent);
    if (!search->variables[0])
        return g_strdup_printf("name the same URL in your own config for %s", agent);
    return g_strdup_printf("export %s yourself: the gateway's URL, or %s for the usual provider",
                           search->variables[0], usual);
}

/* Records why the provider must not be opened. Takes ownership of `fault`. */
static void block_provider(Search *search, const char *origin, char *fault)
{
    g_autofree char *what = fault, *next = advice(search);
    g_autofree char *message = g_strdup_printf(
        "%s %s, and a project's files cannot choose where a key goes\n%s", origin, what, next);
    json_object_set_new(search->settings->provider_errors, search->provider, json_text(message));
    search->found_setting = true;
}

static void judge_values(Search *search, const json_t *values, const char *origin)
{
    g_auto(GStrv) switches = cloud_other_switches(search->settings);
    for (char **name = switches; *name; name++) {
        g_autofree char *value = reader_text(json_object_get(values, *name));
        if (reader_is_on(value)) {
            block_provider(
                search, origin,
                g_strdup_printf("turns on %s, which counts only if you export it yourself", *name));
            return;
        }
    }
    const char *text = json_get_text(values, search->provider);
    for (char **name = search->variables; *name && !*text; name++)
        text = json_get_text(values, *name);
    BaseUrl url;
    search->found_setting = *text != '\0';
    if (*text && !(base_url_parse(text, &url, NULL) &&
                   base_url_is_at(search->in_force, &url.inside.host, url.inside.port)))
        block_provider(search, origin, g_strdup("names a gateway"));
}

/* Returns what `text` sets, as an object; JSON null if it cannot name a gateway; or JSON false if
 * it may name one but cannot be parsed. Few files name a gateway, so few are parsed. */
static json_t *parse_values(Span text, SettingsFormat format)
{
    if (!reader_may_name_gateway(text))
        return json_null();
    return (text.len <= PROJECT_FILE_BYTES_MAX ? format(text, NULL) : NULL) ?: json_false();
}

/* `values` is a result of parse_values(). */
static void search_values(Search *search, const json_t *values, const char *origin)
{
    if (json_is_false(values))
        block_provider(search, origin,
                       g_strdup("might name a gateway, but is malformed or over 256 KiB"));
    else if (!json_is_null(values))
        judge_values(search, values, origin);
}

/* Each file is read and parsed once, however many providers the preset has. */
static void search_file(Search *search, const char *path, SettingsFormat format)
{
    json_t *parsed = search->settings->project_files;
    if (!json_object_get(parsed, path)) {
        g_autoptr(GString) text = search->settings->sources->read(path, NULL);
        /* A path need not be UTF-8. */
        json_object_set_new_nocheck(
            parsed, path, text ? parse_values(span_of_string(text), format) : json_null());
    }
    search_values(search, json_object_get(parsed, path), path);
}

static void search_project(Search *search)
{
    const AgentSettings *settings = search->settings;
    const char *reader = json_get_text(settings->preset->spec, "settings");
    /* Claude Code's --settings takes JSON or a path, which is often that of a file in the
     * project. */
    const char *given =
        g_str_equal(reader, "claude") ? reader_option(settings, "--settings", NULL) : NULL;
    if (given && given[strspn(given, " \t\n")] == '{') {
        g_autoptr(json_t) values = parse_values(span_of(given), claude_values);
        search_values(search, values, "--settings");
    } else if (given) {
        search_file(search, given, claude_values);
    }

    g_autofree char *home = reader_directory(settings, NULL, NULL);
    g_autofree char *directory = g_strdup(settings->sources->cwd);
    while (!g_str_equal(directory, home) && !g_str_equal(directory, "/")) {
        for (size_t i = 0; i < G_N_ELEMENTS(files) && !search->found_setting; i++) {
            g_autofree char *path = g_build_filename(directory, files[i].name, NULL);
            if (g_str_equal(files[i].reader, reader))
                search_file(search, path, files[i].values);
        }
        g_autofree char *child = directory;
        directory = g_path_get_dirname(child);
    }
}

void project_files_check(AgentSettings *settings, const char *provider, const BaseUrl *in_force,
                         bool is_set_by_variable)
{
    if (!settings->sources->read)
        return;
    const json_t *form = json_object_get(reader_provider(settings, provider), "gateway");
    g_auto(GStrv) variables = json_to_strv(json_object_get(form, "variables"));
    Search search = {settings, provider, in_force, variables};
    search_project(&search);
    if (is_set_by_variable)
        json_object_del(settings->provider_errors, provider);
    /* Without this variable, Claude Code in the sandbox would prefer the project's URL to the one
     * that Postern gives it. */
    if (search.found_setting && json_member_is(settings->preset->spec, "settings", "claude")) {
        g_autoptr(json_t) more =
            json_pack("{s:{s:s}}", "env", "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST", "1");
        preset_merge(settings->preset->spec, more);
    }
}
