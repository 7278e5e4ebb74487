#include "policy/config/profile.h"

extern const char data_profiles[];

json_t *profile_find(const char *name, GError **error)
{
    g_autoptr(json_t) table = json_parse(span_of(data_profiles), NULL);
    json_t *row = json_incref(json_object_get(table, name));
    if (!row)
        error_set(error, "\"%.80s\" is not one of coding, review, ship, general and research",
                  name);
    return row;
}

const char *profile_name(const Config *config)
{
    return config_text(config, KEY_PROFILE) ?: PROFILE_DEFAULT;
}

bool profile_has(const Config *config, const char *key)
{
    g_autoptr(json_t) row = profile_find(profile_name(config), NULL);
    return json_is_true(json_object_get(row, key));
}

bool profile_repository_is(const Config *config, const char *access)
{
    g_autoptr(json_t) row = profile_find(profile_name(config), NULL);
    return json_member_is(row, "repository", access);
}

bool profile_is_public_or_review(const Config *config)
{
    return config_is_public(config) || g_str_equal(profile_name(config), "review");
}
