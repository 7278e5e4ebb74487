/* Reads GitHub Copilot CLI's settings; see reader.h. Variables point it at a provider of the user's
 * own. GitHub's service is not supported, so the preset has no usual host. */
#include "policy/agents/settings/reader.h"

bool settings_read_copilot(AgentSettings *settings, GError **error G_GNUC_UNUSED)
{
    settings->key_advice = "Postern sets up copilot only for a provider of your own, not for "
                           "GitHub's service: export COPILOT_PROVIDER_BASE_URL, "
                           "COPILOT_PROVIDER_API_KEY and COPILOT_MODEL";
    reader_add_headers(reader_gateway(settings, "own"),
                       agent_settings_get(settings, "COPILOT_PROVIDER_HEADERS"), "\\n|\\\\n");
    /* A model server on this machine needs no key. */
    const char *text = agent_settings_get(settings, "COPILOT_PROVIDER_BASE_URL");
    BaseUrl url;
    if (text && base_url_parse(text, &url, NULL) && url.is_loopback &&
        !agent_settings_get(settings, "COPILOT_PROVIDER_API_KEY") &&
        !agent_settings_get(settings, "COPILOT_PROVIDER_BEARER_TOKEN"))
        json_object_del(reader_provider(settings, "own"), "credentials");
    return true;
}
