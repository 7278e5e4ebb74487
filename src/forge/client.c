#include "forge/client.h"

#include "base/helper.h"
#include "policy/forge/remote.h"

enum {
    FORGE_TIMEOUT_MS = 60 * 60 * 1000 /* a first mirror may be large; a stall ends much sooner */
};

static void add_list(json_t *settings, const char *name, const Config *config, ConfigKey key)
{
    const GPtrArray *all = config_all(config, key);
    json_t *list = json_array();
    /* As for the edge, the first mapping that matches wins, and flags come first. */
    for (ConfigSource source = FROM_FLAG; source > FROM_DEFAULT; source--) {
        for (guint i = 0; i < all->len; i++) {
            const Setting *setting = all->pdata[i];
            if (setting->source == source)
                json_array_append_new(list, config_keys[key].is_path
                                                ? helper_encode_path(setting->text)
                                                : json_text(setting->text));
        }
    }
    if (all->len > 0)
        json_object_set(settings, name, list);
    json_decref(list);
}

json_t *forge_settings(const Config *config, const json_t *earlier)
{
    json_t *settings = json_pack("{s:s*, s:s*, s:o*}", "host", config_text(config, KEY_GITHUB_HOST),
                                 "app_id", config_text(config, KEY_GITHUB_APP_ID), "key_file",
                                 helper_encode_path(config_text(config, KEY_GITHUB_KEY_FILE)));
    add_list(settings, "connect_to", config, KEY_CONNECT_TO);
    add_list(settings, "upstream_cas", config, KEY_UPSTREAM_CAS);
    add_list(settings, "links", config, KEY_GITHUB_LINKS);
    json_object_update_missing(settings, (json_t *)earlier);

    return settings;
}

json_t *forge_ask(const Forge *forge, const char *operation, json_t *request, GError **error)
{
    g_autoptr(json_t) whole =
        json_pack("{s:s, s:O, s:o, s:o}", "operation", operation, "settings", forge->settings,
                  "scratch_dir", helper_encode_path(forge->scratch_dir), "request", request);
    if (!whole) {
        error_set(error, "the name of a repository or branch is not valid UTF-8");
        return NULL;
    }
    /* The helper finds the user's token, proxy and SSH agent there. */
    g_auto(GStrv) env = g_get_environ();
    return helper_call(&(HelperCall){.program = "postern-forge",
                                     .title = "the forge helper",
                                     .request = whole,
                                     .env = (const char *const *)env,
                                     .timeout_ms = FORGE_TIMEOUT_MS,
                                     .stop_fd = forge->stop_fd},
                       error);
}

const char *forge_host(const Forge *forge)
{
    return json_get_string(forge->settings, "host") ?: REMOTE_DEFAULT_HOST;
}
