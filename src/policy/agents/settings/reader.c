#include "policy/agents/settings/reader.h"

char *reader_directory(const AgentSettings *settings, const char *variable, const char *usual)
{
    const char *named = variable ? agent_settings_get(settings, variable) : NULL;
    return g_strdup(named)
               ?: g_build_filename(agent_settings_get(settings, "HOME") ?: g_get_home_dir(), usual,
                                   NULL);
}

bool reader_may_name_gateway(Span text)
{
    g_autoptr(GRegex) regex =
        g_regex_new("base.?url|api.?base|_USE_|UNIX_SOCKET|ENDPOINT|provider|vertex-ai",
                    G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    return g_regex_match_full(regex, text.data, (gssize)text.len, 0, 0, NULL, NULL);
}

bool reader_merge(const AgentSettings *settings, json_t *into, const char *directory,
                  const char *name, SettingsFormat format, GError **error)
{
    if (!settings->sources->read)
        return true;
    g_autofree char *path = g_build_filename(directory, name, NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) text = settings->sources->read(path, &cause);
    g_autoptr(json_t) values = text ? format(span_of_string(text), &cause) : NULL;
    if (text && cause && !reader_may_name_gateway(span_of_string(text)))
        return true;
    if (text && cause)
        g_prefix_error(&cause, "%s: ", path);
    preset_merge(into, values);
    return !cause || fail(error,
                          "%s\nthe run does not start, because Postern cannot tell whether that "
                          "file sets a gateway for %s\n"
                          "correct the file; or to have Postern ignore the agent's files, put this "
                          "in its config.yaml: agents: {%s: {settings: null}}",
                          cause->message, settings->preset->name, settings->preset->name);
}

char *reader_text(const json_t *value)
{
    return value ? g_strdup(json_string_value(value)) ?: json_print(value, false) : NULL;
}

bool reader_is_on(const char *value)
{
    return value && !g_regex_match_simple("^\\s*(0|false|no|off)?\\s*$", value,
                                          G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

void reader_set(AgentSettings *settings, const char *variable, const char *value,
                const char *origin)
{
    if (!value || !config_check_variable(variable, NULL))
        return;
    settings->variables = g_environ_setenv(settings->variables, variable, value, TRUE);
    json_object_set_new(settings->origins, variable, json_text(origin));
}

void reader_set_all(AgentSettings *settings, const json_t *variables, bool replace,
                    const char *origin)
{
    const char *name;
    json_t *value;
    json_object_foreach ((json_t *)variables, name, value) {
        g_autofree char *text = reader_text(value);
        if (replace || !g_environ_getenv(settings->variables, name))
            reader_set(settings, name, text, origin);
    }
}

bool reader_take_dotenv(AgentSettings *settings, const char *directory, const char *home,
                        GError **error)
{
    for (const char *const *place = (const char *const[]){directory, home, NULL}; *place; place++) {
        g_autoptr(json_t) file = json_object();
        g_autofree char *path = g_build_filename(*place, ".env", NULL);
        if (!reader_merge(settings, file, path, NULL, format_dotenv, error))
            return false;
        reader_set_all(settings, file, false, path);
        if (json_object_size(file) > 0)
            break;
    }
    return true;
}

static gboolean expand_variable(const GMatchInfo *match, GString *out, void *settings)
{
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_string_append(out, strchr("$!", *name) ? name : agent_settings_get(settings, name) ?: "");
    return FALSE;
}

char *reader_expand(const AgentSettings *settings, const char *text)
{
    g_autoptr(GRegex) regex =
        g_regex_new("\\$(?|([$!])|([A-Za-z_]\\w*)|\\{(\\w+)\\})", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_eval(regex, text, -1, 0, 0, expand_variable, (void *)settings, NULL)
               ?: g_strdup("");
}

char *reader_origin(const AgentSettings *settings, const char *variable)
{
    const char *file = json_get_string(settings->origins, variable);
    return file ? g_strdup_printf("%s in %s", variable, file) : g_strconcat("$", variable, NULL);
}

char **reader_arguments(const AgentSettings *settings)
{
    const json_t *spec = settings->preset->spec;
    char **word = settings->sources->command;
    for (; *word; word++) {
        g_autofree char *program = g_path_get_basename(*word);
        g_autofree char *package = preset_package_of(*word);
        if (json_has_string(json_object_get(spec, "commands"), program) ||
            json_has_string(json_object_get(spec, "packages"), package))
            return word + 1;
    }
    return word;
}

GPtrArray *reader_options(const AgentSettings *settings, const char *name, const char *letter)
{
    GPtrArray *values = g_ptr_array_new();
    g_autofree char *joined = g_strconcat(name, "=", NULL);
    for (char **word = reader_arguments(settings); *word && !g_str_equal(*word, "--"); word++) {
        if ((g_str_equal(*word, name) || g_strcmp0(*word, letter) == 0) && word[1])
            g_ptr_array_add(values, *++word);
        else if (g_str_has_prefix(*word, joined))
            g_ptr_array_add(values, *word + strlen(joined));
        else if (letter && g_str_has_prefix(*word, letter) && (*word)[2])
            g_ptr_array_add(values, *word + ((*word)[2] == '=' ? 3 : 2));
    }
    return values;
}

const char *reader_option(const AgentSettings *settings, const char *name, const char *letter)
{
    g_autoptr(GPtrArray) values = reader_options(settings, name, letter);
    return values->len > 0 ? values->pdata[values->len - 1] : NULL;
}

json_t *reader_provider(const AgentSettings *settings, const char *name)
{
    return json_object_get(json_object_get(settings->preset->spec, "providers"), name);
}

void reader_keep_provider(AgentSettings *settings, const char *name)
{
    json_object_set_new(settings->preset->spec, "providers",
                        json_pack("{s:O}", name, reader_provider(settings, name)));
}

Gateway *reader_gateway(AgentSettings *settings, const char *provider)
{
    Gateway *gateway = g_hash_table_lookup(settings->gateways, provider);
    if (!gateway) {
        gateway = g_new0(Gateway, 1);
        gateway->headers = json_object();
        g_hash_table_insert(settings->gateways, g_strdup(provider), gateway);
    }
    return gateway;
}

Gateway *reader_set_url(AgentSettings *settings, const char *provider, const char *text,
                        const char *origin)
{
    Gateway *gateway = reader_gateway(settings, provider);
    g_free(gateway->text);
    g_free(gateway->origin);
    gateway->text = g_strdup(text);
    gateway->origin = g_strdup(origin);
    return gateway;
}

void reader_add_headers(Gateway *gateway, const char *text, const char *separator)
{
    if (!text)
        return;
    g_auto(GStrv) entries = g_regex_split_simple(separator, text, G_REGEX_RAW, 0);
    for (char **entry = entries; *entry; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, ":", 2);
        if (g_strv_length(parts) == 2)
            json_object_set_new(gateway->headers, g_strstrip(parts[0]),
                                json_text(g_strstrip(parts[1])));
    }
}

void reader_add_file(json_t *provider, const char *path, json_t *content)
{
    g_autoptr(json_t) files = json_pack("{s:o}", path, content);
    g_autoptr(json_t) place = json_pack("{s:{s:{}}}", "gateway", "files");
    preset_merge(provider, place);
    preset_add_files(json_object_get(json_object_get(provider, "gateway"), "files"), files);
}

bool reader_refuse(const AgentSettings *settings, const char *what, GError **error)
{
    const char *agent = settings->preset->name;
    return fail(
        error,
        "%s makes %s use a model service that Postern does not support, so the run does not start\n"
        "use a gateway that takes a key, or remove that setting; to have Postern ignore "
        "the agent's files, put this in its config: agents: {%s: {settings: null}}",
        what, agent, agent);
}

void gateway_free(Gateway *gateway)
{
    g_free(gateway->text);
    g_free(gateway->origin);
    json_decref(gateway->headers);
    g_free(gateway);
}
