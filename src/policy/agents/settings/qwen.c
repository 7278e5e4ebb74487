/* Reads Qwen Code's settings; see reader.h. An "auth type" chooses the API. The base URL and the
 * key come from the chosen model's entry under "modelProviders", or else from that API's variables.
 * With no base URL, Qwen Code picks a host by itself, so the preset has no usual host. */
#include "policy/agents/settings/reader.h"
#include "policy/agents/template.h"

#define SETTINGS_INSIDE ".qwen/settings.json"

/* What Qwen Code will use. Every member is borrowed. */
typedef struct {
    const char *type;    /* the auth type */
    const char *model;   /* or NULL */
    const json_t *entry; /* the model's entry under "modelProviders", or NULL */
} Choice;

static const char *text_at(const json_t *file, const char *path)
{
    return json_string_value(template_find(file, path));
}

/* Returns the name of the preset's provider for an auth type. */
static const char *provider_for(const char *type)
{
    return g_str_equal(type, "openai-responses") ? "openai" : type;
}

static const char *type_from_variables(const AgentSettings *settings)
{
    if (agent_settings_get(settings, "QWEN_OAUTH"))
        return "qwen-oauth";
    if (!agent_settings_get(settings, "OPENAI_BASE_URL") &&
        agent_settings_get(settings, "ANTHROPIC_BASE_URL"))
        return "anthropic";
    return g_strcmp0(agent_settings_get(settings, "OPENAI_WIRE_API"), "responses") == 0
               ? "openai-responses"
               : "openai";
}

/* Looks for the model among the entries of the chosen API, or with `any_type`, of every API. If two
 * entries have its name, "model.baseUrl" tells them apart. */
static void find_entry(Choice *choice, const json_t *file, bool any_type)
{
    const char *url = text_at(file, "model.baseUrl"), *group;
    json_t *entries;
    json_object_foreach (json_object_get(file, "modelProviders"), group, entries) {
        const char *type =
            json_get_string(json_object_get(file, "providerProtocol"), group) ?: group;
        if (!any_type && !g_str_equal(provider_for(type), provider_for(choice->type)))
            continue;
        for (size_t i = 0; i < json_array_size(entries); i++) {
            const json_t *entry = json_array_get(entries, i);
            if (json_member_is(entry, "id", choice->model) &&
                (!choice->entry || (url && json_member_is(entry, "baseUrl", url))))
                *choice = (Choice){type, choice->model, entry};
        }
    }
}

static Choice choose(const AgentSettings *settings, const json_t *file)
{
    const char *flag = reader_option(settings, "--model", "-m");
    const char *type = reader_option(settings, "--auth-type", NULL);
    Choice choice = {type ?: text_at(file, "security.auth.selectedType")
                                 ?: type_from_variables(settings),
                     flag ?: text_at(file, "model.name")};
    if (!choice.model)
        choice.model = g_str_equal(choice.type, "anthropic")
                           ? agent_settings_get(settings, "ANTHROPIC_MODEL")
                           : agent_settings_get(settings, "OPENAI_MODEL")
                                 ?: agent_settings_get(settings, "QWEN_MODEL");
    if (choice.model)
        find_entry(&choice, file, false);
    if (flag && !type && !choice.entry)
        find_entry(&choice, file, true);
    return choice;
}

static void take_entry(AgentSettings *settings, const Choice *choice)
{
    const char *name = provider_for(choice->type), *header;
    const json_t *entry = choice->entry;
    json_t *provider = reader_provider(settings, name), *value;
    const char *variable = json_get_string(entry, "envKey");
    if (variable && config_check_variable(variable, NULL))
        json_object_set_new(provider, "credentials", json_pack("[s]", variable));
    g_autofree char *url = reader_expand(settings, json_get_text(entry, "baseUrl"));
    Gateway *gateway =
        *url ? reader_set_url(settings, name, url, "modelProviders in Qwen Code's settings")
             : reader_gateway(settings, name);
    json_t *generation = json_deep_copy(json_object_get(entry, "generationConfig"));
    json_object_foreach (json_object_get(generation, "customHeaders"), header, value) {
        g_autofree char *text = reader_expand(settings, json_string_value(value) ?: "");
        json_object_set_new(gateway->headers, header, json_text(text));
    }
    /* Only what is known to hold no credential goes into the sandbox. */
    json_object_del(generation, "customHeaders");
    reader_add_file(
        provider, SETTINGS_INSIDE,
        json_pack("{s:{s:[{s:O, s:s, s:s*, s:O*, s:O*, s:o*}]}}", "modelProviders", choice->type,
                  "id", json_object_get(entry, "id"), "baseUrl", "{{base_url}}", "envKey", variable,
                  "wireApi", json_object_get(entry, "wireApi"), "capabilities",
                  json_object_get(entry, "capabilities"), "generationConfig", generation));
}

/* The older settings for a URL and a key apply only where the variables are not set. */
static void take_older_settings(AgentSettings *settings, const json_t *file, const char *name,
                                const char *path)
{
    bool is_openai = g_str_equal(name, "openai");
    g_autoptr(json_t) variables = json_pack(
        "{s:s*, s:s*}", is_openai ? "OPENAI_BASE_URL" : "ANTHROPIC_BASE_URL",
        text_at(file, "security.auth.baseUrl"), is_openai ? "OPENAI_API_KEY" : "ANTHROPIC_API_KEY",
        text_at(file, "security.auth.apiKey"));
    reader_set_all(settings, variables, false, path);
}

bool settings_read_qwen(AgentSettings *settings, GError **error)
{
    g_autofree char *home = reader_directory(settings, NULL, NULL);
    g_autofree char *directory = reader_directory(settings, "QWEN_HOME", ".qwen");
    g_autofree char *path = g_build_filename(directory, "settings.json", NULL);
    g_autoptr(json_t) file = json_object();
    if (!reader_take_dotenv(settings, directory, home, error) ||
        !reader_merge(settings, file, path, NULL, format_json, error) ||
        !reader_merge(settings, file, "/etc/qwen-code", "settings.json", format_json, error))
        return false;
    reader_set_all(settings, json_object_get(file, "env"), false, path);

    Choice choice = choose(settings, file);
    const char *name = provider_for(choice.type);
    if (!reader_provider(settings, name)) {
        g_autofree char *what = g_strconcat("the auth type ", choice.type, NULL);
        return reader_refuse(settings, what, error);
    }
    reader_keep_provider(settings, name);
    g_autoptr(json_t) inside =
        json_pack("{s:{s:{s:{s:{s:o}}, s:{s:o*}}}}", "files", SETTINGS_INSIDE, "security", "auth",
                  "selectedType", json_text(choice.type), "model", "name",
                  choice.model ? json_text(choice.model) : NULL);
    preset_merge(settings->preset->spec, inside);
    const char *flag = reader_option(settings, "--openai-base-url", NULL);
    if (flag && !json_object_get(choice.entry, "baseUrl"))
        reader_set_url(settings, name, flag, "--openai-base-url")->is_on_command_line = true;
    if (choice.entry)
        take_entry(settings, &choice);
    take_older_settings(settings, file, name, path);
    settings->key_advice = "qwen needs a key and a base URL, such as OPENAI_API_KEY and "
                           "OPENAI_BASE_URL, or a model that /auth has saved with both";
    return true;
}
