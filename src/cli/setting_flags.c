#include "cli/setting_flags.h"

GOptionEntry setting_flag(SettingWords *words, ConfigKey key, const char *help, const char *operand)
{
    return (GOptionEntry){.long_name = config_keys[key].flag + strlen("--"),
                          .arg = G_OPTION_ARG_FILENAME_ARRAY,
                          .arg_data = &words->given[key],
                          .description = help,
                          .arg_description = operand};
}

GOptionEntry setting_switch(SettingWords *words, ConfigKey key, const char *help)
{
    return (GOptionEntry){.long_name = config_keys[key].flag + strlen("--"),
                          .arg = G_OPTION_ARG_NONE,
                          .arg_data = &words->switched_on[key],
                          .description = help};
}

Config *setting_words_read(const SettingWords *words, GError **error)
{
    char *on[] = {"true", NULL};
    g_autoptr(Config) config = config_new();
    for (ConfigKey key = 0; key < KEY_COUNT; key++)
        if (!config_add_flag(config, key, words->switched_on[key] ? on : words->given[key], error))
            return NULL;
    return g_steal_pointer(&config);
}

void setting_words_clear(SettingWords *words)
{
    for (ConfigKey key = 0; key < KEY_COUNT; key++)
        g_strfreev(words->given[key]);
}
