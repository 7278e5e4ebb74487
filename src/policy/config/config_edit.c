#include "policy/config/config_edit.h"

#include "base/yaml.h"
#include "policy/egress/host_rule.h"
#include "policy/egress/late_rule.h"
#include "policy/forge/remote.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The text is UTF-8 with no byte order mark. An edit inserts from its last place to its first, so
 * that the offsets of the nodes stay right. */
typedef struct {
    GString *text;
    const char *newline;
    const char *rule;
} Edit;

static const YamlNode *last_member(const YamlNode *node)
{
    return node->members->len > 0 ? node->members->pdata[node->members->len - 1] : NULL;
}

/* The offset in bytes of the character at `index`. */
static size_t offset_of(const Edit *edit, size_t index)
{
    const char *at = edit->text->str;
    for (; index > 0 && *at; index--)
        at = g_utf8_next_char(at);
    return (size_t)(at - edit->text->str);
}

/* Where the text of `node` ends. To YAML, a block also has the comments and the space after it. */
static size_t end_of(const Edit *edit, const YamlNode *node)
{
    while (!node->is_flow && last_member(node))
        node = last_member(node);
    size_t end = offset_of(edit, node->end);
    while (end > 0 && g_ascii_isspace(edit->text->str[end - 1]))
        end--;
    return end;
}

static size_t line_end(const Edit *edit, size_t at)
{
    return at + strcspn(edit->text->str + at, "\r\n");
}

/* Returns the spaces with which the line of `node` begins. With `and_dash`, also a list's dash and
 * the spaces after that. */
static char *indentation_of(const Edit *edit, const YamlNode *node, bool and_dash)
{
    const char *line = edit->text->str + offset_of(edit, node->start);
    while (line > edit->text->str && line[-1] != '\n' && line[-1] != '\r')
        line--;
    int spaces = (int)strspn(line, " ");
    if (!and_dash)
        return g_strndup(line, (gsize)spaces);
    int gap = line[spaces] == '-' ? (int)strspn(line + spaces + 1, " ") : 1;
    return g_strdup_printf("%*s-%*s", spaces, "", MAX(gap, 1), "");
}

static char *quote(const char *value)
{
    g_autoptr(json_t) string = json_text(value);
    return json_print(string, false);
}

/* Returns the rule as a YAML value, in quotes if it needs them or if its `neighbour` has them. */
static char *spell(const Edit *edit, const YamlNode *neighbour, bool in_flow)
{
    const char *rule = edit->rule;
    bool is_plain = !strpbrk(rule, in_flow ? " *:" : " *") && !span_is(span_of(rule), "null");
    return is_plain && !(neighbour && neighbour->quoted) ? g_strdup(rule) : quote(rule);
}

G_GNUC_PRINTF(3, 4) static void insert(const Edit *edit, size_t at, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *words = g_strdup_vprintf(format, args);
    va_end(args);
    g_string_insert(edit->text, (gssize)at, words);
}

static void extend_block_list(const Edit *edit, const YamlNode *list)
{
    g_autofree char *dash = indentation_of(edit, list, true),
                    *value = spell(edit, last_member(list), false);
    insert(edit, line_end(edit, end_of(edit, list)), "%s%s%s", edit->newline, dash, value);
}

static void extend_flow_list(const Edit *edit, const YamlNode *list, bool in_json)
{
    const YamlNode *last = last_member(list);
    g_autofree char *value = in_json ? quote(edit->rule) : spell(edit, last, true);
    if (!last) {
        insert(edit, offset_of(edit, list->start) + 1, "%s", value);
        return;
    }
    size_t end = end_of(edit, last), eol = line_end(edit, end);
    const char *after = edit->text->str + end + strspn(edit->text->str + end, " \t");
    if (eol >= offset_of(edit, list->end) || last->line == list->line) {
        insert(edit, end, ", %s", value);
        return;
    }
    g_autofree char *indent = indentation_of(edit, last, false);
    insert(edit, eol, "%s%s%s%s", edit->newline, indent, value, *after == ',' ? "," : "");
    insert(edit, end, "%s", *after == ',' ? "" : ",");
}

/* For an `allow` that has a single value, or none. */
static void make_list(const Edit *edit, const YamlNode *root, const YamlNode *allow)
{
    size_t start = offset_of(edit, allow->start), end = MAX(end_of(edit, allow), start);
    g_string_erase(edit->text, (gssize)start, (gssize)(end - start));
    bool in_flow = allow->text || root->is_flow;
    g_autofree char *value = in_flow ? quote(edit->rule) : spell(edit, NULL, false),
                    *earlier = allow->text ? quote(allow->text) : NULL,
                    *indent = indentation_of(edit, root, false);
    if (in_flow)
        insert(edit, start, "%s[%s%s%s]", edit->text->str[start - 1] == ':' ? " " : "",
               earlier ?: "", earlier ? ", " : "", value);
    else
        insert(edit, line_end(edit, start), "%s%s  - %s", edit->newline, indent, value);
}

static void add_key(const Edit *edit, const YamlNode *root)
{
    const char *newline = edit->newline;
    if (root->is_flow) {
        g_autofree char *value = quote(edit->rule);
        insert(edit, offset_of(edit, root->start) + 1, "\"allow\": [%s]%s", value,
               last_member(root) ? ", " : "");
        return;
    }
    bool is_map = root->kind == NODE_MAP;
    size_t at = is_map ? offset_of(edit, root->end) : edit->text->len;
    bool ends_line = at == 0 || strchr("\r\n", edit->text->str[at - 1]);
    g_autofree char *indent = is_map ? indentation_of(edit, root, false) : g_strdup(""),
                    *value = spell(edit, NULL, false);
    insert(edit, at, "%s%sallow:%s%s  - %s%s", ends_line ? "" : newline, indent, newline, indent,
           value, newline);
}

static void add_entry(const Edit *edit, const YamlNode *root)
{
    const YamlNode *allow = NULL;
    for (guint i = 0; i < root->members->len; i++)
        if (g_str_equal(((const YamlNode *)root->members->pdata[i])->key, "allow"))
            allow = root->members->pdata[i];
    if (!allow)
        add_key(edit, root);
    else if (allow->kind != NODE_LIST)
        make_list(edit, root, allow);
    else if (allow->is_flow)
        extend_flow_list(edit, allow, root->is_flow);
    else
        extend_block_list(edit, allow);
}

/* Whether `edited` means what `root` does, with `rule` as a last entry of `allow`. */
static bool adds_only(const YamlNode *root, Span edited, const char *rule)
{
    g_autoptr(json_t) wanted = root->kind == NODE_MAP ? yaml_to_json(root) : json_object();
    json_t *allow = json_object_get(wanted, "allow");
    if (!json_is_array(allow)) {
        allow = json_is_string(allow) ? json_pack("[O]", allow) : json_array();
        json_object_set_new(wanted, "allow", allow);
    }
    json_array_append_new(allow, json_text(rule));
    g_autoptr(YamlNode) again = yaml_read("", edited, NULL);
    g_autoptr(json_t) found = again ? yaml_to_json(again) : NULL;
    return json_equal(wanted, found);
}

static bool has_rule(const Config *config, const Setting *rule)
{
    const GPtrArray *entries = config_all(config, KEY_ALLOW);
    for (guint i = 0; i < entries->len; i++)
        if (host_rule_includes(entries->pdata[i], rule))
            return true;
    return false;
}

static bool grant_all(Egress *egress, const Config *config, ConfigKey key, GError **error)
{
    const GPtrArray *entries = config_all(config, key);
    for (guint i = 0; i < entries->len; i++)
        if (!host_rule_grant(egress, entries->pdata[i], error))
            return false;
    return true;
}

/* A rule that clashes with the file's other hosts would keep every run from starting. */
static bool check_fits(const Config *config, const Setting *rule, GError **error)
{
    g_autoptr(Egress) egress = egress_new(), asks = egress_new();
    LateRuleTarget target = {egress, asks,
                             config_text(config, KEY_GITHUB_HOST) ?: REMOTE_DEFAULT_HOST,
                             ISOLATION_NAMESPACE};
    g_autoptr(Egress) widened =
        grant_all(egress, config, KEY_ALLOW, error) && grant_all(asks, config, KEY_ASK_HOSTS, error)
            ? late_rule_try(&target, rule, error)
            : NULL;
    return widened != NULL;
}

static GString *convert(Span bytes, const char *to, const char *from, GError **error)
{
    gsize len = bytes.len;
    g_autofree char *converted = g_str_equal(to, from) ? span_dup(bytes)
                                                       : g_convert(bytes.data, (gssize)bytes.len,
                                                                   to, from, NULL, &len, error);
    return converted ? g_string_new_len(converted, (gssize)len) : NULL;
}

static const char *newline_of(const char *text)
{
    const char *first = text + strcspn(text, "\r\n");
    return *first != '\r' ? "\n" : first[1] == '\n' ? "\r\n" : "\r";
}

GString *config_edit_allow(const char *path, Span bytes, const Setting *rule, GError **error)
{
    g_autoptr(Config) config = config_new();
    if (!config_add_file(config, FROM_OPERATOR, path, bytes, error))
        return NULL;
    if (has_rule(config, rule))
        return g_string_new_len(bytes.data, (gssize)bytes.len);
    const char *encoding = span_starts_with(bytes, "\xff\xfe")   ? "UTF-16LE"
                           : span_starts_with(bytes, "\xfe\xff") ? "UTF-16BE"
                                                                 : "UTF-8";
    g_autoptr(GString) text =
        check_fits(config, rule, error) ? convert(bytes, "UTF-8", encoding, error) : NULL;
    if (!text)
        return NULL;
    const char *mark = g_str_has_prefix(text->str, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
    g_string_erase(text, 0, (gssize)strlen(mark));
    g_autoptr(YamlNode) root = yaml_read(path, span_of_string(text), error);
    if (!root)
        return NULL;
    g_autofree char *entry = host_rule_print(rule);
    add_entry(&(Edit){text, newline_of(text->str), entry}, root);
    g_autoptr(GString) edited =
        convert(span_of_string(g_string_prepend(text, mark)), encoding, "UTF-8", error);
    if (edited && !adds_only(root, span_of_string(edited), entry)) {
        error_set(error,
                  "%s: cannot add to this file without changing something else in it; add %s to "
                  "its \"allow\" list by hand",
                  path, entry);
        return NULL;
    }
    return g_steal_pointer(&edited);
}
