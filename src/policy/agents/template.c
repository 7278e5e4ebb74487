#include "policy/agents/template.h"

#include "base/text.h"

static const char *const names[] = {"key", "key_tail", "workspace", "home",
                                    "now", "base_url", NULL};

static bool is_known(const char *name)
{
    return g_strv_contains(names, name) || g_str_has_prefix(name, "login.");
}

static void append_value(GString *out, const json_t *value)
{
    g_autofree char *printed = json_is_string(value) ? NULL : json_print(value, false);
    g_string_append(out, printed ?: json_string_value(value));
}

static GString *to_text(const json_t *template)
{
    GString *text = g_string_new(NULL);
    if (!json_is_array(template))
        append_value(text, template);
    for (size_t i = 0; i < json_array_size(template); i++) {
        append_value(text, json_array_get(template, i));
        g_string_append_c(text, '\n');
    }
    return text;
}

/* Moves what comes before the next {{name}} from *rest to `out`. NULL if there is no more. */
static char *take_name(const char **rest, GString *out)
{
    const char *open = strstr(*rest, "{{");
    const char *close = open ? strstr(open, "}}") : NULL;
    g_string_append_len(out, *rest, close ? open - *rest : -1);
    if (!close)
        return NULL;
    *rest = close + 2;
    return g_strstrip(g_strndup(open + 2, (size_t)(close - open) - 2));
}

bool template_check(const json_t *template, TemplateKind kind, GError **error)
{
    g_autoptr(GString) text = to_text(template);
    g_autoptr(GString) between = g_string_new(NULL);
    for (const char *rest = text->str;;) {
        g_autofree char *name = take_name(&rest, between);
        if (!name)
            return true;
        if (kind == TEMPLATE_VARIABLE && !g_str_equal(name, "key"))
            return fail(error, "a variable's value can use only {{key}}, and no other {{name}}");
        if (!is_known(name))
            return fail(error, "there is no {{%s}}; did you mean {{%s}}?", name,
                        text_nearest(name, names) ?: "key");
    }
}

char *template_fill(const json_t *template, TemplateKind kind, const json_t *values)
{
    g_autoptr(GString) text = to_text(template);
    GString *out = g_string_new(NULL);
    for (const char *rest = text->str;;) {
        const char *open = strstr(rest, "{{");
        g_autofree char *name = take_name(&rest, out);
        if (!name)
            return g_string_free(out, FALSE);
        const json_t *value = template_find(values, name);
        g_autofree char *quoted = value && kind == TEMPLATE_FILE ? json_print(value, false) : NULL;
        if (quoted)
            g_string_append_len(out, quoted + 1, (gssize)strlen(quoted) - 2);
        else if (value)
            append_value(out, value);
        else if (!is_known(name))
            g_string_append_len(out, open, rest - open);
    }
}

json_t *template_find(const json_t *values, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    for (char **key = keys; *key; key++)
        values = json_object_get(values, *key);
    return json_is_string(values) ? (json_t *)values : NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): each parser limits the depth */
void template_add_toml(json_t *lines, const char *table, json_t *map)
{
    const char *key;
    json_t *member;
    json_object_foreach (map, key, member) {
        g_autofree char *name = g_strdup_printf("%s%s\"%s\"", table ?: "", table ? "." : "", key),
                        *text = json_print(member, false);
        if (json_is_object(member))
            template_add_toml(lines, name, member);
        else
            json_array_append_new(lines, json_sprintf("%s = %s", name, text));
    }
}
