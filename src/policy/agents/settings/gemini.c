/* Reads Gemini CLI's settings; see reader.h. Gemini CLI takes the variables that are not set
 * already from a .env file, and its settings.json chooses the service. */
#include "policy/agents/settings/reader.h"
#include "policy/agents/template.h"

#define VERTEX "GOOGLE_GENAI_USE_VERTEXAI"

bool settings_read_gemini(AgentSettings *settings, GError **error)
{
    g_autofree char *home = reader_directory(settings, "GEMINI_CLI_HOME", NULL);
    g_autofree char *directory = g_build_filename(home, ".gemini", NULL);
    g_autofree char *path = g_build_filename(directory, "settings.json", NULL);
    g_autoptr(json_t) file = json_object();
    if (!reader_take_dotenv(settings, directory, home, error) ||
        !reader_merge(settings, file, path, NULL, format_json, error) ||
        !reader_merge(settings, file, "/etc/gemini-cli", "settings.json", format_json, error))
        return false;
    const char *type = json_string_value(template_find(file, "security.auth.selectedType"));

    if (type)
        reader_set(settings, VERTEX, g_str_equal(type, "vertex-ai") ? "true" : "", path);
    if (!agent_settings_get(settings, "GEMINI_MODEL"))
        reader_set(settings, "GEMINI_MODEL", json_string_value(template_find(file, "model.name")),
                   path);
    /* A Code Assist licence belongs to a project. */
    json_t *login = json_object_get(settings->preset->spec, "login");
    g_autoptr(json_t) project = json_pack("{s:{s:s*}}", "env", "GOOGLE_CLOUD_PROJECT",
                                          agent_settings_get(settings, "GOOGLE_CLOUD_PROJECT"));
    preset_merge(login, project);
    if (agent_settings_get(settings, "CODE_ASSIST_ENDPOINT"))
        settings->login_conflict = reader_origin(settings, "CODE_ASSIST_ENDPOINT");
    reader_add_headers(reader_gateway(settings, "google"),
                       agent_settings_get(settings, "GEMINI_CLI_CUSTOM_HEADERS"),
                       ",(?=\\s*[^,:]+:)");
    return true;
}
