#include "server/runs/expected_config.h"

#include "policy/config/team_settings.h"

Config *expected_config_new(const Server *server, const json_t *project, const json_t *request,
                            GError **error)
{
    g_autoptr(Config) config = config_new();
    config_add_all(config, server->config);
    return team_settings_apply(config, config,
                               json_object_get(json_object_get(project, "options"), "settings"),
                               request, error)
               ? g_steal_pointer(&config)
               : NULL;
}
