#include "policy/agents/settings/formats.h"

#include "base/yaml.h"
#include "policy/packages/lockfile/document.h"

#define JSON_STRING "(\"(?:[^\"\\\\]++|\\\\.)*+\")"

/* Removes what `pattern` matches outside of strings. */
static char *remove_outside_strings(const char *text, const char *pattern)
{
    g_autofree char *either = g_strconcat(JSON_STRING "|", pattern, NULL);
    g_autoptr(GRegex) regex = g_regex_new(either, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, "\\1", 0, NULL) ?: g_strdup(text);
}

static json_t *parse_commented(const char *text, int *line)
{
    g_autofree char *bare = remove_outside_strings(text, "//[^\\n]*+|/\\*.*?\\*/");
    g_autofree char *strict = remove_outside_strings(bare, ",(?=\\s*+[\\]}])");
    return strict[strspn(strict, " \t\r\n")] ? json_parse_as_scripts_do(span_of(strict), line)
                                             : json_object();
}

/* Strict JSON is tried first, since removing comments is slow and the large files have none. */
json_t *format_json(Span text, GError **error)
{
    Span body = span_without_bom(text);
    g_autofree char *whole = g_utf8_make_valid(body.data, (gssize)body.len);
    int line = 1;
    g_autoptr(json_t) value =
        json_parse_as_scripts_do(span_of(whole), &line) ?: parse_commented(whole, &line);
    if (!json_is_object(value)) {
        error_set(error, "line %d: the text is not a valid JSON object", line);
        return NULL;
    }
    return g_steal_pointer(&value);
}

/* Returns the content of a basic string, which may span lines, as the text of a JSON string. */
static char *basic_string_as_json(const char *text)
{
    GString *out = g_string_new("\"");
    for (const char *at = text; *at; at++) {
        if (*at == '\\' && g_ascii_isspace(at[1]))
            at += strspn(at + 1, " \t\r\n");
        else if (*at == '\\' && at[1])
            g_string_append_c(g_string_append_c(out, '\\'), *++at);
        else if (*at == '"' || g_ascii_iscntrl(*at))
            g_string_append_printf(out, "\\u%04x", *at);
        else
            g_string_append_c(out, *at);
    }
    return g_string_free(g_string_append_c(out, '"'), FALSE);
}

/* The scanner gives a string without its quotes, so the byte before it tells its kind. */
static json_t *toml_value(Span value)
{
    char quote = value.data[-1];
    g_autofree char *whole = span_dup(value);
    /* A line break right after the opening quotes is no part of the string. */
    const char *text = whole + (g_str_has_prefix(whole, "\r\n") ? 2 : whole[0] == '\n');
    g_autofree char *as_json = quote == '"' ? basic_string_as_json(text) : g_strdup(text);
    g_autofree char *listed = g_strdup_printf("[%s]", as_json);
    g_autoptr(json_t) list = quote == '\'' ? NULL : json_parse(span_of(listed), NULL);
    return json_incref(json_array_get(list, 0)) ?: json_text(text);
}

static void add_toml_value(Walk *walk, Span value)
{
    bool is_in_list = walk->keys[walk->depth - 1].len == 0;
    unsigned depth = walk->depth - is_in_list;
    unsigned named = 0;
    while (named < depth && walk->keys[named].len > 0)
        named++;
    bool is_nested = named < depth;
    is_in_list |= is_nested;
    depth = named;
    json_t *table = walk->data;
    for (unsigned i = 0; i < depth; i++) {
        g_autofree char *key = span_dup(walk->keys[i]);
        bool is_last = i + 1 == depth;
        if (is_last && !is_in_list)
            json_object_set_new(table, key, toml_value(value));
        else if (!json_object_get(table, key))
            json_object_set_new(table, key, is_last ? json_array() : json_object());
        table = json_object_get(table, key);
    }
    if (is_in_list && !(is_nested && json_array_size(table) > 0))
        json_array_append_new(table, is_nested ? json_object() : toml_value(value));
}

static void do_nothing(Walk *walk G_GNUC_UNUSED)
{
}

json_t *format_toml(Span text, GError **error)
{
    g_autoptr(json_t) top = json_object();
    Walk walk = {.visit = add_toml_value, .wants_long_strings = true, .data = top};
    return document_walk(text, walk_toml, &walk, do_nothing, error) ? g_steal_pointer(&top) : NULL;
}

json_t *format_yaml(Span text, GError **error)
{
    g_autoptr(YamlNode) node = yaml_read("YAML", text, error);
    if (!node)
        return NULL;
    return node->kind == NODE_MAP ? yaml_to_json(node) : json_object();
}

json_t *format_dotenv(Span text, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GRegex) regex = g_regex_new("^\\h*(?:export\\h+)?(\\w+)\\h*=\\h*"
                                          "(?|\"([^\"]*)\"|'([^']*)'|(.*?))(?:\\h+#.*)?\\h*\\r?$",
                                          G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *whole = span_dup(span_without_bom(text));
    g_autoptr(GMatchInfo) match = NULL;
    json_t *variables = json_object();
    for (g_regex_match(regex, whole, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1), *value = g_match_info_fetch(match, 2);
        json_object_set_new(variables, name, json_text(value));
    }
    return variables;
}
