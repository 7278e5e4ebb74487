#include "base/json.h"

enum {
    ESCAPE_LEN = 6 /* of \uXXXX */
};

json_t *json_parse(Span text, GError **error)
{
    json_error_t cause;
    json_t *value = json_loadb(text.data, text.len, JSON_REJECT_DUPLICATES, &cause);
    if (!value)
        error_set(error, "invalid JSON at line %d: %s", cause.line, cause.text);
    return value;
}

/* The code unit of the \uXXXX that `text` starts with, or -1. */
static int escaped_unit(const char *text)
{
    if (text[0] != '\\' || text[1] != 'u')
        return -1;
    int unit = 0;
    for (int i = 2; i < ESCAPE_LEN; i++) {
        if (!g_ascii_isxdigit(text[i]))
            return -1;
        unit = unit * 16 + g_ascii_xdigit_value(text[i]);
    }
    return unit;
}

static void replace_odd_escapes(char *text)
{
    for (char *at = text; (at = strchr(at, '\\')) && at[1]; at += 2) {
        int unit = escaped_unit(at);
        if (unit >> 10 == 0xd800 >> 10 && escaped_unit(at + ESCAPE_LEN) >> 10 == 0xdc00 >> 10)
            at += ESCAPE_LEN;
        else if (unit == 0 || (unit >= 0xd800 && unit <= 0xdfff))
            memcpy(at + 2, (char[]){'f', 'f', 'f', 'd'}, 4);
    }
}

static json_t *load_foreign(Span text, size_t flags, json_error_t *cause)
{
    g_autoptr(GString) copy = g_string_new_len(text.data, (gssize)text.len);
    replace_odd_escapes(copy->str);
    return json_loadb(copy->str, copy->len, flags, cause);
}

json_t *json_parse_foreign(Span text, size_t flags)
{
    return load_foreign(text, JSON_REJECT_DUPLICATES | flags, NULL);
}

json_t *json_parse_as_scripts_do(Span text, int *line)
{
    json_error_t cause;
    json_t *value = load_foreign(text, 0, &cause);
    *line = value ? 1 : cause.line;
    return value;
}

json_t *json_parse_lines(Span text)
{
    json_t *values = json_array();
    for (Span line; span_take(&text, '\n', &line);)
        json_array_append_new(values, json_parse(line, NULL));
    return values;
}

bool json_take(json_t *value, GError **error, const char *format, ...)
{
    json_error_t cause;
    va_list args;
    va_start(args, format);
    int result = json_vunpack_ex(value, &cause, 0, format, args);
    va_end(args);
    return result == 0 || fail(error, "unexpected JSON: %s", cause.text);
}

static int append(const char *bytes, size_t len, void *text)
{
    g_string_append_len(text, bytes, (gssize)len);
    return 0;
}

char *json_print(const json_t *value, bool pretty)
{
    GString *text = g_string_new(NULL);
    /* Output for people is ASCII, so that no C1 or bidirectional control reaches a terminal. */
    size_t style = pretty ? JSON_INDENT(2) | JSON_ENSURE_ASCII : JSON_COMPACT;
    json_dump_callback(value, append, text, style | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    if (pretty)
        g_string_append_c(text, '\n');
    return g_string_free(text, FALSE);
}

json_t *json_text(const char *bytes)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);
    return json_string(valid);
}

json_t *json_from_strv(const char *const *strings)
{
    json_t *array = json_array();
    for (; strings && *strings; strings++)
        json_array_append_new(array, json_text(*strings));
    return array;
}

char **json_to_strv(const json_t *array)
{
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            g_strv_builder_add(strings, json_string_value(json_array_get(array, i)));
    return g_strv_builder_end(strings);
}

const char *json_get_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

const char *json_get_text(const json_t *object, const char *key)
{
    return json_get_string(object, key) ?: "";
}

json_int_t json_get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

bool json_member_is(const json_t *object, const char *key, const char *text)
{
    return text && g_strcmp0(json_get_string(object, key), text) == 0;
}

bool json_has_string(const json_t *array, const char *text)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (g_strcmp0(json_string_value(json_array_get(array, i)), text) == 0)
            return true;
    return false;
}
