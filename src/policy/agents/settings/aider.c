/* Reads aider's settings; see reader.h. aider takes variables from ~/.env. Each of its options can
 * also be a variable AIDER_NAME or a key of ~/.aider.conf.yml, and some options set the variables
 * that its model library reads. */
#include "policy/agents/settings/reader.h"

typedef struct {
    AgentSettings *settings;
    const json_t *file;
    const char *path;
} Options;

static char *variable_for(const char *prefix, const char *name, const char *suffix)
{
    g_autofree char *joined = g_strconcat(prefix, name, suffix, NULL);
    return g_strdelimit(g_ascii_strup(joined, -1), "-", '_');
}

/* If the option `name` is set, copies its value to the variable `prefix` + NAME. */
static void take_option(const Options *options, const char *name, const char *prefix)
{
    g_autofree char *own = variable_for("AIDER_", name, NULL);
    g_autofree char *target = variable_for(prefix, name, NULL);
    g_autofree char *value = g_strdup(agent_settings_get(options->settings, own));
    g_autofree char *origin = value ? reader_origin(options->settings, own) : NULL;
    reader_set(options->settings, target, value ?: json_get_string(options->file, name),
               origin ?: options->path);
}

/* Sets the variable NAME + `suffix` for each NAME=VALUE in an option, which holds one or a list. */
static void take_pairs(const Options *options, const char *name, const char *suffix)
{
    json_t *given = json_object_get(options->file, name);
    g_autoptr(json_t) list = json_is_string(given) ? json_pack("[O]", given) : json_incref(given);
    g_auto(GStrv) pairs = json_to_strv(list);
    for (char **pair = pairs; *pair; pair++) {
        g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);
        if (g_strv_length(parts) != 2)
            continue;
        g_autofree char *variable = variable_for("", g_strstrip(parts[0]), suffix);
        reader_set(options->settings, variable, g_strstrip(parts[1]), options->path);
    }
}

bool settings_read_aider(AgentSettings *settings, GError **error)
{
    g_autofree char *dotenv = reader_directory(settings, NULL, ".env");
    g_autofree char *path = reader_directory(settings, NULL, ".aider.conf.yml");
    g_autoptr(json_t) variables = json_object(), file = json_object();
    if (!reader_merge(settings, variables, dotenv, NULL, format_dotenv, error) ||
        !reader_merge(settings, file, path, NULL, format_yaml, error))
        return false;
    reader_set_all(settings, variables, true, dotenv);
    Options options = {settings, file, path};
    take_pairs(&options, "set-env", NULL);
    take_pairs(&options, "api-key", "_API_KEY");
    take_option(&options, "openai-api-base", "");
    take_option(&options, "openai-api-key", "");
    take_option(&options, "anthropic-api-key", "");
    take_option(&options, "model", "AIDER_");

    /* Without a model, aider would pick the first provider that has a key. */
    g_autoptr(json_t) model =
        json_pack("{s:{s:s*}}", "env", "AIDER_MODEL", agent_settings_get(settings, "AIDER_MODEL"));
    preset_merge(settings->preset->spec, model);
    const char *flag = reader_option(settings, "--openai-api-base", NULL);
    if (flag)
        reader_set_url(settings, "openai", flag, "--openai-api-base")->is_on_command_line = true;
    return true;
}
