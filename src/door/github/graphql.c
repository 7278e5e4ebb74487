#include "door/github/graphql.h"

#include <stdint.h>

typedef struct {
    Span rest;
    unsigned nodes;
    unsigned depth;
    const char *problem;
} Parser;

/* After a problem the input is empty, so every loop ends. */
static void give_up(Parser *parser, const char *problem)
{
    parser->problem = parser->problem ?: problem;
    parser->rest.len = 0;
}

static void advance(Parser *parser, size_t count)
{
    parser->rest = span_skip(parser->rest, count);
}

static char first_byte(const Parser *parser)
{
    return parser->rest.len > 0 ? parser->rest.data[0] : '\0';
}

/* The first byte of the next token, or NUL at the end. */
static char peek(Parser *parser)
{
    for (bool in_comment = false; parser->rest.len > 0;) {
        char next = first_byte(parser);
        in_comment = next == '#' || (in_comment && next != '\n' && next != '\r');
        if (span_starts_with(parser->rest, UTF8_BOM))
            advance(parser, strlen(UTF8_BOM));
        else if (in_comment || strchr(" \t\r\n,", next))
            advance(parser, 1);
        else
            return next;
    }
    return '\0';
}

static bool accept(Parser *parser, const char *punctuation)
{
    peek(parser);
    bool found = span_starts_with(parser->rest, punctuation);
    advance(parser, found ? strlen(punctuation) : 0);
    return found;
}

static void expect(Parser *parser, const char *punctuation)
{
    if (!accept(parser, punctuation))
        give_up(parser, "punctuation is missing or out of place");
}

/* For loops: false once `closing` has been taken, and after a problem. */
static bool goes_on(Parser *parser, const char *closing)
{
    if (!peek(parser))
        give_up(parser, "it ends too soon");
    return !parser->problem && !accept(parser, closing);
}

static bool starts_name(char byte)
{
    return g_ascii_isalpha(byte) || byte == '_';
}

static char *take_name(Parser *parser)
{
    size_t len = 0;
    if (starts_name(peek(parser)))
        while (len < parser->rest.len &&
               (starts_name(parser->rest.data[len]) || g_ascii_isdigit(parser->rest.data[len])))
            len++;
    char *name = span_dup((Span){parser->rest.data, len});
    advance(parser, len);
    if (len == 0 || len > GRAPHQL_NAME_MAX)
        give_up(parser, "a name is missing or too long");
    return name;
}

static GqlNode *node_new(Parser *parser, GqlKind kind)
{
    if (++parser->nodes > GRAPHQL_NODES_MAX)
        give_up(parser, "it has too many parts");
    GqlNode *node = g_new0(GqlNode, 1);
    node->kind = kind;
    node->arguments = g_ptr_array_new_with_free_func((GDestroyNotify)graphql_free);
    node->directives = g_ptr_array_new_with_free_func((GDestroyNotify)graphql_free);
    node->children = g_ptr_array_new_with_free_func((GDestroyNotify)graphql_free);
    return node;
}

void graphql_free(GqlNode *node)
{
    if (!node)
        return;
    g_free(node->name);
    g_free(node->text);
    graphql_free(node->value);
    g_ptr_array_unref(node->arguments);
    g_ptr_array_unref(node->directives);
    g_ptr_array_unref(node->children);
    g_free(node);
}

GqlNode *graphql_find(const GPtrArray *nodes, const char *name)
{
    for (guint i = 0; i < nodes->len; i++)
        if (g_strcmp0(((GqlNode *)nodes->pdata[i])->name, name) == 0)
            return nodes->pdata[i];
    return NULL;
}

/* Refuses a name that is given twice, since servers differ over which one would count. */
static void add_unique(Parser *parser, GPtrArray *nodes, GqlNode *node)
{
    enum {
        NAMED_MAX = 200
    };
    if (nodes->len == NAMED_MAX)
        give_up(parser, "it has too many arguments, variables or fragments");
    else if (graphql_find(nodes, node->name))
        give_up(parser, "a name is given twice");
    g_ptr_array_add(nodes, node);
}

static void descend(Parser *parser)
{
    if (++parser->depth > GRAPHQL_DEPTH_MAX)
        give_up(parser, "it is nested too deeply");
}

/* A GraphQL string has JSON's escapes. The one difference is that it may hold a bare tab. */
static char *take_string(Parser *parser)
{
    g_autoptr(GString) quoted = g_string_new("\"");
    advance(parser, 1);
    for (char next; (next = first_byte(parser)) && next != '"';) {
        size_t len = next == '\\' && parser->rest.len > 1 ? 2 : 1;
        if (next == '\t')
            g_string_append(quoted, "\\t");
        else
            g_string_append_len(quoted, parser->rest.data, (gssize)len);
        advance(parser, len);
    }
    expect(parser, "\"");
    g_string_append_c(quoted, '"');
    g_autoptr(json_t) value = json_loadb(quoted->str, quoted->len, JSON_DECODE_ANY, NULL);
    if (!value)
        give_up(parser, "a string is not valid");
    return g_strdup(json_string_value(value) ?: "");
}

static bool is_blank(const char *line)
{
    return !line[strspn(line, " \t")];
}

/* BlockStringValue(), section 2.9.4 */
static char *dedent(const char *raw)
{
    g_auto(GStrv) lines = g_strsplit(raw, "\n", -1);
    size_t indent = SIZE_MAX, first = 0, end = g_strv_length(lines);
    for (size_t i = 1; i < end; i++)
        if (!is_blank(lines[i]))
            indent = MIN(indent, strspn(lines[i], " \t"));
    while (first < end && is_blank(lines[first]))
        first++;
    while (end > first && is_blank(lines[end - 1]))
        end--;
    GString *text = g_string_new(NULL);
    for (size_t i = first; i < end; i++)
        g_string_append_printf(text, "%s%s", i > first ? "\n" : "",
                               lines[i] + (i > 0 ? MIN(indent, strlen(lines[i])) : 0));
    return g_string_free(text, FALSE);
}

static char *take_block_string(Parser *parser)
{
    g_autoptr(GString) raw = g_string_new(NULL);
    while (parser->rest.len > 0 && !span_starts_with(parser->rest, "\"\"\"")) {
        if (span_starts_with(parser->rest, "\\\"\"\"")) {
            g_string_append(raw, "\"\"\"");
            advance(parser, 4);
        } else {
            g_string_append_c(raw, first_byte(parser) == '\r' ? '\n' : first_byte(parser));
            advance(parser, span_starts_with(parser->rest, "\r\n") ? 2 : 1);
        }
    }
    expect(parser, "\"\"\"");
    return dedent(raw->str);
}

/* The numbers of section 2.9.1 and 2.9.2 are JSON's. */
static char *take_number(Parser *parser)
{
    size_t len = 0;
    while (len < parser->rest.len &&
           (g_ascii_isalnum(parser->rest.data[len]) || strchr("+-._", parser->rest.data[len])))
        len++;
    char *text = span_dup((Span){parser->rest.data, len});
    advance(parser, len);
    g_autoptr(json_t) value = json_loads(text, JSON_DECODE_ANY, NULL);
    if (!json_is_number(value))
        give_up(parser, "a value is not valid");
    return text;
}

static void take_arguments(Parser *parser, GPtrArray *arguments, const char *closing);

static GqlNode *take_value(Parser *parser)
{
    GqlNode *node = node_new(parser, GQL_WORD);
    descend(parser);
    if (accept(parser, "$")) {
        node->kind = GQL_VARIABLE;
        node->name = take_name(parser);
    } else if (accept(parser, "[")) {
        node->kind = GQL_LIST;
        while (goes_on(parser, "]"))
            g_ptr_array_add(node->children, take_value(parser));
    } else if (accept(parser, "{")) {
        node->kind = GQL_OBJECT;
        take_arguments(parser, node->arguments, "}");
    } else if (peek(parser) == '"') {
        node->kind = GQL_STRING;
        node->text = accept(parser, "\"\"\"") ? take_block_string(parser) : take_string(parser);
    } else {
        node->text = starts_name(peek(parser)) ? take_name(parser) : take_number(parser);
    }
    parser->depth--;
    return node;
}

static void take_arguments(Parser *parser, GPtrArray *arguments, const char *closing)
{
    while (goes_on(parser, closing)) {
        GqlNode *argument = node_new(parser, GQL_ARGUMENT);
        argument->name = take_name(parser);
        expect(parser, ":");
        argument->value = take_value(parser);
        add_unique(parser, arguments, argument);
    }
}

static void take_directives(Parser *parser, GqlNode *node)
{
    while (accept(parser, "@")) {
        GqlNode *directive = node_new(parser, GQL_DIRECTIVE);
        directive->name = take_name(parser);
        if (accept(parser, "("))
            take_arguments(parser, directive->arguments, ")");
        add_unique(parser, node->directives, directive);
    }
}

static void take_selections(Parser *parser, GqlNode *parent);

static void take_fragment_use(Parser *parser, GqlNode *node)
{
    node->kind = GQL_INLINE;
    g_autofree char *word = starts_name(peek(parser)) ? take_name(parser) : NULL;
    if (g_strcmp0(word, "on") == 0) {
        node->text = take_name(parser);
    } else if (word) {
        node->kind = GQL_SPREAD;
        node->name = g_steal_pointer(&word);
    }
    take_directives(parser, node);
    if (node->kind == GQL_INLINE)
        take_selections(parser, node);
}

static void take_field(Parser *parser, GqlNode *node)
{
    node->name = take_name(parser);
    if (accept(parser, ":")) {
        node->text = node->name;
        node->name = take_name(parser);
    }
    if (accept(parser, "("))
        take_arguments(parser, node->arguments, ")");
    take_directives(parser, node);
    if (peek(parser) == '{')
        take_selections(parser, node);
}

static void take_selections(Parser *parser, GqlNode *parent)
{
    descend(parser);
    expect(parser, "{");
    while (goes_on(parser, "}")) {
        GqlNode *node = node_new(parser, GQL_FIELD);
        g_ptr_array_add(parent->children, node);
        (accept(parser, "...") ? take_fragment_use : take_field)(parser, node);
    }
    if (parent->children->len == 0)
        give_up(parser, "a selection is empty");
    parser->depth--;
}

static void take_type(Parser *parser, GString *type)
{
    descend(parser);
    if (accept(parser, "[")) {
        take_type(parser, g_string_append_c(type, '['));
        expect(parser, "]");
        g_string_append_c(type, ']');
    } else {
        g_autofree char *name = take_name(parser);
        g_string_append(type, name);
    }
    if (accept(parser, "!"))
        g_string_append_c(type, '!');
    parser->depth--;
}

static void take_declarations(Parser *parser, GqlNode *operation)
{
    while (goes_on(parser, ")")) {
        GqlNode *declaration = node_new(parser, GQL_DECLARATION);
        expect(parser, "$");
        declaration->name = take_name(parser);
        expect(parser, ":");
        GString *type = g_string_new(NULL);
        take_type(parser, type);
        declaration->text = g_string_free(type, FALSE);
        if (accept(parser, "="))
            declaration->value = take_value(parser);
        take_directives(parser, declaration);
        add_unique(parser, operation->arguments, declaration);
    }
}

static void take_definition(Parser *parser, GqlNode *node)
{
    static const char *const kinds[] = {"query", "mutation", "subscription", NULL};
    bool is_short = peek(parser) == '{';
    g_autofree char *word = is_short ? g_strdup("query") : take_name(parser);
    if (g_str_equal(word, "fragment")) {
        node->kind = GQL_FRAGMENT;
        node->name = take_name(parser);
        g_autofree char *on = take_name(parser);
        node->text = take_name(parser);
        if (!g_str_equal(on, "on") || g_str_equal(node->name, "on"))
            give_up(parser, "a fragment has no type");
    } else if (g_strv_contains(kinds, word)) {
        node->text = g_steal_pointer(&word);
        if (starts_name(peek(parser)))
            node->name = take_name(parser);
        if (accept(parser, "("))
            take_declarations(parser, node);
    } else {
        give_up(parser, "it has something other than operations and fragments");
    }
    take_directives(parser, node);
    take_selections(parser, node);
}

GqlNode *graphql_parse(Span text, GError **error)
{
    Parser parser = {text};
    /* This refuses a NUL too. */
    if (text.len > GRAPHQL_BYTES_MAX || !g_utf8_validate_len(text.data, text.len, NULL))
        give_up(&parser, "it is too long, or not UTF-8");
    g_autoptr(GqlNode) document = node_new(&parser, GQL_DOCUMENT);
    while (peek(&parser)) {
        GqlNode *node = node_new(&parser, GQL_OPERATION);
        take_definition(&parser, node);
        /* An operation may share its name with a fragment. */
        add_unique(&parser, node->kind == GQL_FRAGMENT ? document->arguments : document->children,
                   node);
    }
    if (document->children->len == 0)
        give_up(&parser, "it has no operation");
    if (parser.problem) {
        error_set(error, "the GraphQL document cannot be read: %s", parser.problem);
        return NULL;
    }
    return g_steal_pointer(&document);
}
