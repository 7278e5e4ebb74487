#include "base/yaml.h"

#include <yaml.h>

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    Span bytes;
    size_t line; /* of the event, or of the fault */
    unsigned node_count;
} Reader;

static void reader_clear(Reader *reader)
{
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

#define ALIAS_ADVICE "aliases are not supported; put a value that begins with * in quotes"

static bool line_has_tab(const Reader *reader)
{
    Span rest = reader->bytes, line = {0};
    for (size_t i = 0; i < reader->line; i++)
        if (!span_take(&rest, '\n', &line))
            return false;
    while (span_starts_with(line, " "))
        line = span_skip(line, 1);
    return span_starts_with(line, "\t");
}

static size_t line_at(const Reader *reader, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < MIN(offset, reader->bytes.len); i++)
        line += reader->bytes.data[i] == '\n';
    return line;
}

static bool explain(Reader *reader, GError **error)
{
    const yaml_parser_t *parser = &reader->parser;
    const char *problem = parser->problem ?: "out of memory";
    if (parser->error == YAML_READER_ERROR) {
        reader->line = line_at(reader, parser->problem_offset);
        return fail(error, "%s; save the file as UTF-8 text", problem);
    }
    reader->line = parser->problem_mark.line + 1;
    if (line_has_tab(reader))
        return fail(error, "a tab cannot indent YAML; use spaces");
    const char *space = memmem(reader->bytes.data, reader->bytes.len, "\xc2\xa0", 2);
    if (space)
        return fail(error,
                    "not valid YAML: %s; line %zu has a no-break space, which is no space to YAML",
                    problem, line_at(reader, (size_t)(space - reader->bytes.data)));
    if (!parser->context)
        return fail(error, "not valid YAML: %s", problem);
    if (strstr(parser->context, "alias"))
        return fail(error, ALIAS_ADVICE);
    return fail(error, "not valid YAML: %s, %s that begins on line %zu", problem, parser->context,
                parser->context_mark.line + 1);
}

static bool advance(Reader *reader, GError **error)
{
    yaml_event_delete(&reader->event);
    if (!yaml_parser_parse(&reader->parser, &reader->event))
        return explain(reader, error);
    reader->line = reader->event.start_mark.line + 1;
    return true;
}

static bool check_plain(const yaml_char_t *anchor, const yaml_char_t *tag, GError **error)
{
    if (anchor)
        return fail(error, "anchors are not supported; put a value that begins with & in quotes");
    return !tag || fail(error, "tags are not supported; put a value that begins with ! in quotes");
}

static bool read_scalar(const yaml_event_t *event, YamlNode *node, GError **error)
{
    Span value = {(const char *)event->data.scalar.value, event->data.scalar.length};
    if (!check_plain(event->data.scalar.anchor, event->data.scalar.tag, error))
        return false;
    if (memchr(value.data, '\0', value.len))
        return fail(error, "a value cannot hold a NUL character");
    node->quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    node->wraps = event->end_mark.line > event->start_mark.line;
    if (node->quoted ||
        !(value.len == 0 || span_is(value, "~") || span_is_caseless(value, "null"))) {
        node->kind = NODE_TEXT;
        node->text = span_dup(value);
    }
    return true;
}

static YamlNode *read_node(Reader *reader, unsigned depth, GError **error);

static bool read_list(Reader *reader, YamlNode *list, unsigned depth, GError **error)
{
    list->kind = NODE_LIST;
    while (advance(reader, error)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        YamlNode *member = read_node(reader, depth + 1, error);
        if (!member)
            return false;
        g_ptr_array_add(list->members, member);
    }
    return false;
}

static bool read_map(Reader *reader, YamlNode *map, unsigned depth, GError **error)
{
    map->kind = NODE_MAP;
    g_autoptr(GTree) seen = g_tree_new((GCompareFunc)g_strcmp0);
    while (advance(reader, error)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return true;
        g_autoptr(YamlNode) key = read_node(reader, depth + 1, error);
        if (!key)
            return false;
        if (key->kind != NODE_TEXT)
            return fail(error, "a key must be plain text, and not a list or a map");
        const YamlNode *earlier = g_tree_lookup(seen, key->text);
        if (earlier)
            return fail(error, "\"%.80s\" is given twice; the first is on line %u", key->text,
                        earlier->line);
        YamlNode *member = advance(reader, error) ? read_node(reader, depth + 1, error) : NULL;
        if (!member)
            return false;
        member->key = g_steal_pointer(&key->text);
        member->line = key->line;
        g_tree_insert(seen, member->key, member);
        g_ptr_array_add(map->members, member);
    }
    return false;
}

static bool fill_node(Reader *reader, YamlNode *node, unsigned depth, GError **error)
{
    const yaml_event_t *event = &reader->event;
    if (depth > YAML_DEPTH_MAX)
        return fail(error, "nested more than %d deep", YAML_DEPTH_MAX);
    if (++reader->node_count > YAML_NODES_MAX)
        return fail(error, "more than %d keys and values", YAML_NODES_MAX);
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return read_scalar(event, node, error);
    case YAML_SEQUENCE_START_EVENT:
        node->is_flow = event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
        return check_plain(event->data.sequence_start.anchor, event->data.sequence_start.tag,
                           error) &&
               read_list(reader, node, depth, error);
    case YAML_MAPPING_START_EVENT:
        node->is_flow = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
        return check_plain(event->data.mapping_start.anchor, event->data.mapping_start.tag,
                           error) &&
               read_map(reader, node, depth, error);
    default:
        return fail(error, ALIAS_ADVICE);
    }
}

static YamlNode *node_new(size_t line)
{
    YamlNode *node = g_new0(YamlNode, 1);
    node->line = (unsigned)line;
    node->members = g_ptr_array_new_with_free_func((GDestroyNotify)yaml_node_free);
    return node;
}

/* The node that begins with the current event. */
static YamlNode *read_node(Reader *reader, unsigned depth, GError **error)
{
    g_autoptr(YamlNode) node = node_new(reader->line);
    node->start = reader->event.start_mark.index;
    if (!fill_node(reader, node, depth, error))
        return NULL;
    node->end = reader->event.end_mark.index;
    return g_steal_pointer(&node);
}

/* Passes over the one event that the grammar puts next. */
static bool advance_twice(Reader *reader, GError **error)
{
    bool passed = advance(reader, error);
    return passed && advance(reader, error);
}

static YamlNode *read_stream(Reader *reader, GError **error)
{
    if (!advance_twice(reader, error))
        return NULL;
    if (reader->event.type == YAML_STREAM_END_EVENT)
        return node_new(1);
    g_autoptr(YamlNode) root = advance(reader, error) ? read_node(reader, 1, error) : NULL;
    if (!root || !advance_twice(reader, error))
        return NULL;
    if (reader->event.type == YAML_STREAM_END_EVENT)
        return g_steal_pointer(&root);
    error_set(error, "a second document begins here; remove the --- line");
    return NULL;
}

YamlNode *yaml_read(const char *name, Span bytes, GError **error)
{
    if (bytes.len > YAML_BYTES_MAX) {
        error_set(error, "%s: over the limit of %d KiB", name, YAML_BYTES_MAX / 1024);
        return NULL;
    }
    g_auto(Reader) reader = {.bytes = bytes};
    if (!yaml_parser_initialize(&reader.parser))
        g_error("out of memory");
    yaml_parser_set_input_string(&reader.parser, (const guchar *)(bytes.data ?: ""), bytes.len);
    YamlNode *root = read_stream(&reader, error);
    if (!root)
        g_prefix_error(error, "%s:%zu: ", name, reader.line);
    return root;
}

static json_t *scalar_to_json(const YamlNode *node)
{
    gint64 number;
    if (node->quoted)
        return json_text(node->text);
    if (g_str_equal(node->text, "true") || g_str_equal(node->text, "false"))
        return json_boolean(node->text[0] == 't');
    /* A leading zero would be lost. */
    if ((node->text[0] != '0' || !node->text[1]) &&
        g_ascii_string_to_signed(node->text, 10, G_MININT64, G_MAXINT64, &number, NULL))
        return json_integer(number);
    return json_text(node->text);
}

json_t *yaml_to_json(const YamlNode *node)
{
    if (node->kind == NODE_EMPTY || node->kind == NODE_TEXT)
        return node->text ? scalar_to_json(node) : json_null();
    json_t *json = node->kind == NODE_MAP ? json_object() : json_array();
    for (guint i = 0; i < node->members->len; i++) {
        const YamlNode *member = node->members->pdata[i];
        if (member->key)
            json_object_set_new(json, member->key, yaml_to_json(member));
        else
            json_array_append_new(json, yaml_to_json(member));
    }
    return json;
}

void yaml_node_free(YamlNode *node)
{
    g_free(node->key);
    g_free(node->text);
    g_ptr_array_unref(node->members);
    g_free(node);
}
