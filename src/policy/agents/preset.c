#include "policy/agents/preset.h"

#include "policy/agents/preset_schema.h"
#include "policy/egress/host_pattern.h"

extern const char data_agents[];

/* The recursion is bounded, since the parsers limit the depth of a config. */
void preset_merge(json_t *base, const json_t *over) // NOLINT(misc-no-recursion)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)over, key, value) {
        if (json_is_null(value)) {
            json_object_del(base, key);
        } else if (json_is_object(value)) {
            if (!json_is_object(json_object_get(base, key)))
                json_object_set_new(base, key, json_object());
            preset_merge(json_object_get(base, key), value);
        } else {
            json_object_set(base, key, value);
        }
    }
}

void preset_add_files(json_t *files, json_t *more)
{
    const char *path;
    json_t *content;
    json_object_foreach (more, path, content) {
        g_autoptr(json_t) one = json_pack("{s:o}", path, json_deep_copy(content));
        if (json_array_extend(json_object_get(files, path), content) < 0)
            preset_merge(files, one);
    }
}

/* Parsed once, since a run looks at the presets several times as it starts. */
static json_t *built_in(void)
{
    static json_t *data;
    if (g_once_init_enter(&data))
        g_once_init_leave(&data, json_parse(span_of(data_agents), NULL));
    return data;
}

/* The result may be shared, and must not be changed. */
static json_t *load(const Config *config)
{
    const GPtrArray *own = config_all(config, KEY_AGENTS);
    json_t *data = own->len > 0 ? json_deep_copy(built_in()) : json_incref(built_in());
    for (guint i = 0; i < own->len; i++) {
        const Setting *setting = own->pdata[i];
        g_autofree char *name = g_ascii_strdown(setting->text, -1);
        g_autoptr(json_t) one =
            json_pack("{s:O*}", name, json_is_null(setting->details) ? NULL : setting->details);
        preset_merge(json_object_get(data, "agents"), one);
    }
    return data;
}

json_t *preset_common_provider(const char *name)
{
    g_autoptr(json_t) data = json_parse(span_of(data_agents), NULL);
    return json_incref(json_object_get(json_object_get(data, "providers"), name));
}

/* If the config gives a provider another host than its usual one, sets "base_url", so that the
 * agent is told of that host. */
static void derive_base_url(json_t *provider, const json_t *common)
{
    const char *given = json_get_string(provider, "host");
    const json_t *form = json_object_get(provider, "gateway");
    HostPattern place;
    if (!given || !form || json_object_get(provider, "base_url") ||
        !host_pattern_parse(given, &place, NULL) || place.subdomains)
        return;
    g_autofree char *host = host_pattern_print(&place);
    if (!json_member_is(common, "host", host))
        json_object_set_new(provider, "base_url",
                            json_sprintf("https://%s%s", host, json_get_text(form, "path")));
}

/* A provider with the name of a shared definition inherits the members of that definition. */
static void fill_providers(json_t *spec, const json_t *common)
{
    const char *name;
    json_t *given;
    json_t *providers = json_object_get(spec, "providers");
    json_object_foreach (providers, name, given) {
        json_t *whole =
            json_is_object(given) ? json_deep_copy(json_object_get(common, name)) : NULL;
        if (whole) {
            preset_merge(whole, given);
            derive_base_url(whole, json_object_get(common, name));
            json_object_set_new(providers, name, whole);
        }
    }
}

static bool lists_key(json_t *providers, const char *name)
{
    const char *key;
    json_t *provider;
    json_object_foreach (providers, key, provider)
        if (json_has_string(json_object_get(provider, "credentials"), name))
            return true;
    return false;
}

bool preset_is_provider_key(const Config *config, const char *name)
{
    g_autoptr(json_t) data = load(config);
    bool found = lists_key(json_object_get(data, "providers"), name);
    const char *key;
    json_t *spec;
    json_object_foreach (json_object_get(data, "agents"), key, spec)
        found |= lists_key(json_object_get(spec, "providers"), name);
    return found;
}

bool preset_reads_key(const Preset *preset, const char *name)
{
    return lists_key(json_object_get(preset->spec, "providers"), name);
}

Preset *preset_named(const Config *config, const char *name, GError **error)
{
    g_autoptr(json_t) data = load(config);
    g_autoptr(GString) known = g_string_new(NULL);
    const char *key;
    json_t *spec;
    json_object_foreach (json_object_get(data, "agents"), key, spec) {
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", key);
        if (g_ascii_strcasecmp(key, name) != 0)
            continue;
        g_autoptr(json_t) whole = json_deep_copy(spec);
        fill_providers(whole, json_object_get(data, "providers"));
        if (!preset_schema_check(key, whole, error))
            return NULL;
        Preset *preset = g_new(Preset, 1);
        *preset = (Preset){g_strdup(key), json_incref(whole)};
        return preset;
    }
    error_set(error, "there is no agent \"%s\"; the known agents are %s", name, known->str);
    return NULL;
}

bool preset_check_own(const Config *config, GError **error)
{
    const GPtrArray *own = config_all(config, KEY_AGENTS);
    for (guint i = 0; i < own->len; i++) {
        const Setting *setting = own->pdata[i];
        g_autoptr(Preset) preset = preset_named(config, setting->text, error);
        if (!preset)
            return fail_prefix(error, "%s: ", setting->origin);
    }
    return true;
}

char *preset_package_of(const char *word)
{
    return g_strndup(word, *word ? 1 + strcspn(word + 1, "@=") : 0);
}

/* What a command such as `npx -y @openai/codex@latest` runs, without the version; or NULL. */
static char *launched(const json_t *launchers, const char *program, char **words)
{
    g_autofree char *pair = *words ? g_strjoin(" ", program, *words, NULL) : NULL;
    if (pair && json_has_string(launchers, pair))
        words++;
    else if (!json_has_string(launchers, program))
        return NULL;
    while (*words && **words == '-')
        words++;
    return *words && **words ? preset_package_of(*words) : NULL;
}

char *preset_detect(const Config *config, char **command)
{
    g_autoptr(json_t) data = load(config);
    g_autofree char *program = g_path_get_basename(command[0]);
    g_autofree char *package = launched(json_object_get(data, "launchers"), program, command + 1);
    const char *found = NULL;
    const char *name;
    json_t *spec;
    /* The user's own presets come last, so they win. */
    json_object_foreach (json_object_get(data, "agents"), name, spec)
        if (json_has_string(json_object_get(spec, "commands"), package ?: program) ||
            (package && json_has_string(json_object_get(spec, "packages"), package)))
            found = name;
    return g_strdup(found);
}

bool preset_has_launcher(char *const *command)
{
    g_autofree char *program = g_path_get_basename(command[0]);
    g_autofree char *package =
        launched(json_object_get(built_in(), "launchers"), program, (char **)command + 1);
    return package != NULL;
}

char *preset_choose(const Config *config, char **command)
{
    const Setting *named = config_get(config, KEY_AGENT);
    bool is_flag = named && named->source == FROM_FLAG;
    return (*command && !is_flag ? preset_detect(config, command) : NULL)
               ?: g_strdup(named ? named->text : NULL);
}

void preset_free(Preset *preset)
{
    if (!preset)
        return;
    g_free(preset->name);
    json_decref(preset->spec);
    g_free(preset);
}
