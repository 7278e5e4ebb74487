/* Reads Claude Code's settings; see reader.h. Claude Code takes variables from the "env" member of
 * its settings files, and those take precedence over the environment. */
#include "policy/agents/settings/reader.h"

/* Parses ~/.claude.json only if it may name a gateway. Claude Code also keeps its state in that
 * file, so it can be large. */
static json_t *format_state(Span text, GError **error)
{
    for (const char *const *word =
             (const char *const[]){"\"ANTHROPIC_BASE_URL\"", "\"CLAUDE_CODE_USE_", NULL};
         *word; word++)
        if (memmem(text.data, text.len, *word, strlen(*word)))
            return format_json(text, error);
    return json_object();
}

static bool take_file(AgentSettings *settings, const char *directory, const char *name,
                      SettingsFormat format, GError **error)
{
    g_autoptr(json_t) file = json_object();
    g_autofree char *path = g_build_filename(directory, name, NULL);
    if (!reader_merge(settings, file, path, NULL, format, error))
        return false;
    reader_set_all(settings, json_object_get(file, "env"), true, path);
    if (json_object_get(file, "apiKeyHelper"))
        settings->key_advice = "your apiKeyHelper is not run, so export what it prints as "
                               "ANTHROPIC_AUTH_TOKEN";
    if (!agent_settings_get(settings, "ANTHROPIC_MODEL"))
        reader_set(settings, "ANTHROPIC_MODEL", json_get_string(file, "model"), path);
    return true;
}

bool settings_read_claude(AgentSettings *settings, GError **error)
{
    g_autofree char *home = reader_directory(settings, "CLAUDE_CONFIG_DIR", NULL);
    g_autofree char *directory = reader_directory(settings, "CLAUDE_CONFIG_DIR", ".claude");
    if (!take_file(settings, home, ".claude.json", format_state, error) ||
        !take_file(settings, directory, "settings.json", format_json, error) ||
        !take_file(settings, "/etc/claude-code", "managed-settings.json", format_json, error))
        return false;
    reader_add_headers(reader_gateway(settings, "anthropic"),
                       agent_settings_get(settings, "ANTHROPIC_CUSTOM_HEADERS"), "\\n");
    return true;
}
