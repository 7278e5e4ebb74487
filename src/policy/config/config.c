#include "policy/config/config.h"

struct Config {
    GPtrArray *settings[KEY_COUNT];
};

Setting *setting_new(ConfigKey key, ConfigSource source, const char *origin, const char *text,
                     GError **error)
{
    return setting_new_detailed(key, source, origin, text, NULL, error);
}

Setting *setting_new_detailed(ConfigKey key, ConfigSource source, const char *origin,
                              const char *text, json_t *details, GError **error)
{
    const ConfigKeyInfo *info = &config_keys[key];
    g_autoptr(Setting) setting = g_new(Setting, 1);
    *setting =
        (Setting){key, source, g_strdup(origin), g_strdup(text), .details = json_incref(details)};
    if (info->parse && !info->parse(setting, error)) {
        if (source != FROM_FLAG)
            g_prefix_error(error, "%s: ", info->name);
        g_prefix_error(error, "%s: ", origin);
        return NULL;
    }
    if (info->print) {
        g_free(setting->text);
        setting->text = info->print(setting->number);
    }
    return g_steal_pointer(&setting);
}

Setting *setting_copy(const Setting *setting)
{
    Setting *copy = g_memdup2(setting, sizeof *setting);
    copy->origin = g_strdup(setting->origin);
    copy->text = g_strdup(setting->text);
    json_incref(copy->details);
    return copy;
}

void setting_free(Setting *setting)
{
    g_free(setting->origin);
    g_free(setting->text);
    json_decref(setting->details);
    g_free(setting);
}

Config *config_new(void)
{
    Config *config = g_new0(Config, 1);
    for (ConfigKey key = 0; key < KEY_COUNT; key++)
        config->settings[key] = g_ptr_array_new_with_free_func((GDestroyNotify)setting_free);
    return config;
}

void config_free(Config *config)
{
    if (!config)
        return;
    for (ConfigKey key = 0; key < KEY_COUNT; key++)
        g_ptr_array_unref(config->settings[key]);
    g_free(config);
}

void config_add(Config *config, const Setting *setting)
{
    GPtrArray *list = config->settings[setting->key];
    guint at = list->len;
    while (at > 0 && ((const Setting *)list->pdata[at - 1])->source > setting->source)
        at--;
    g_ptr_array_insert(list, (gint)at, setting_copy(setting));
}

void config_add_all(Config *config, const Config *more)
{
    for (ConfigKey key = 0; key < KEY_COUNT; key++)
        for (guint i = 0; i < more->settings[key]->len; i++)
            config_add(config, more->settings[key]->pdata[i]);
}

void config_add_default(Config *config, ConfigKey key, uint64_t number)
{
    g_autofree char *text = config_keys[key].print(number);
    config_add(config, &(Setting){key, FROM_DEFAULT, "default", text, number});
}

bool config_add_flag(Config *config, ConfigKey key, char *const *words, GError **error)
{
    for (; words && *words; words++) {
        g_autoptr(Setting) setting =
            setting_new(key, FROM_FLAG, config_keys[key].flag, *words, error);
        if (!setting)
            return false;
        config_add(config, setting);
    }
    return true;
}

const GPtrArray *config_all(const Config *config, ConfigKey key)
{
    return config->settings[key];
}

const Setting *config_get(const Config *config, ConfigKey key)
{
    const GPtrArray *list = config->settings[key];
    return list->len > 0 ? list->pdata[list->len - 1] : NULL;
}

const char *config_text(const Config *config, ConfigKey key)
{
    const Setting *setting = config_get(config, key);
    return setting ? setting->text : NULL;
}

bool config_is_public(const Config *config)
{
    return g_ascii_strcasecmp(config_text(config, KEY_TIER) ?: "", "public") == 0;
}

uint64_t config_number(const Config *config, ConfigKey key)
{
    const Setting *setting = config_get(config, key);
    return setting ? setting->number : 0;
}

char **config_texts(const Config *config, ConfigKey key)
{
    const GPtrArray *list = config->settings[key];
    char **texts = g_new0(char *, list->len + 1);
    for (guint i = 0; i < list->len; i++)
        texts[i] = g_strdup(((const Setting *)list->pdata[i])->text);
    return texts;
}
