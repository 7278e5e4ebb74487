#include "server/http/schema.h"

static bool is_within(const json_t *schema, const char *least, const char *most, json_int_t amount,
                      const char *unit, GError **error)
{
    if (json_object_get(schema, least) && amount < json_get_integer(schema, least))
        return fail(error, ": the minimum is %lld%s", json_get_integer(schema, least), unit);
    if (json_object_get(schema, most) && amount > json_get_integer(schema, most))
        return fail(error, ": the maximum is %lld%s", json_get_integer(schema, most), unit);
    return true;
}

static bool check_string(const json_t *schema, const char *text, GError **error)
{
    const json_t *choices = json_object_get(schema, "enum");
    const char *pattern = json_get_string(schema, "pattern");
    if (choices && !json_has_string(choices, text)) {
        g_auto(GStrv) words = json_to_strv(choices);
        g_autofree char *list = g_strjoinv(", ", words);
        return fail(error, ": expected one of %s", list);
    }
    if (pattern && !g_regex_match_simple(pattern, text, G_REGEX_DOLLAR_ENDONLY, 0))
        return fail(error, ": the value must match %s", pattern);
    return is_within(schema, "minLength", "maxLength", g_utf8_strlen(text, -1), " characters",
                     error);
}

static bool check_value(const json_t *schemas, const json_t *schema, const json_t *value,
                        GError **error);

static bool check_array(const json_t *schemas, const json_t *schema, const json_t *array,
                        GError **error)
{
    if (!is_within(schema, "minItems", "maxItems", (json_int_t)json_array_size(array), " items",
                   error))
        return false;
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!check_value(schemas, json_object_get(schema, "items"), json_array_get(array, i),
                         error))
            return fail_prefix(error, "[%zu]", i);
    return true;
}

static bool check_object(const json_t *schemas, const json_t *schema, const json_t *object,
                         GError **error)
{
    g_auto(GStrv) required = json_to_strv(json_object_get(schema, "required"));
    for (char **name = required; *name; name++)
        if (!json_object_get(object, *name))
            return fail(error, ": \"%s\" is missing", *name);
    const char *name;
    json_t *member;
    json_object_foreach ((json_t *)object, name, member) {
        const json_t *described = json_object_get(json_object_get(schema, "properties"), name);
        if (!described && json_is_false(json_object_get(schema, "additionalProperties")))
            return fail(error, ": unknown field \"%.80s\"", name);
        if (described && !check_value(schemas, described, member, error))
            return fail_prefix(error, ".%s", name);
    }
    return is_within(schema, "minProperties", "maxProperties", (json_int_t)json_object_size(object),
                     " members", error);
}

static bool check_value(const json_t *schemas, const json_t *schema, const json_t *value,
                        GError **error)
{
    const char *reference = json_get_string(schema, "$ref");
    if (reference)
        schema = json_object_get(schemas, strrchr(reference, '/') + 1);
    if (json_member_is(schema, "type", "string") && json_is_string(value))
        return check_string(schema, json_string_value(value), error);
    if (json_member_is(schema, "type", "integer") && json_is_integer(value))
        return is_within(schema, "minimum", "maximum", json_integer_value(value), "", error);
    if (json_member_is(schema, "type", "array") && json_is_array(value))
        return check_array(schemas, schema, value, error);
    if (json_member_is(schema, "type", "object") && json_is_object(value))
        return check_object(schemas, schema, value, error);
    return (json_member_is(schema, "type", "boolean") && json_is_boolean(value)) ||
           fail(error, ": expected the type %s", json_get_string(schema, "type"));
}

bool schema_check(const json_t *schemas, const json_t *schema, const json_t *value, GError **error)
{
    return check_value(schemas, schema, value, error) || fail_prefix(error, "body");
}
