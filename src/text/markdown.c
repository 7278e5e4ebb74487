#include "text/markdown.h"

#include "base/text.h"

#include <cmark-gfm-core-extensions.h>

#define ZERO_WIDTH_SPACE "\xe2\x80\x8b"
#define CUT_MARK " \xe2\x80\xa6"

enum {
    PASSES = 3, /* printing can turn text into a link, which the next pass takes out */
    DEPTH_MAX = 32,
    NODES_MAX = 20000,
    CELLS_MAX = 100000,
    URL_BYTES_MAX = 4 * MARKDOWN_BODY_MAX, /* of all links together */
    INFO_BYTES_MAX = 20,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cmark_node, cmark_node_free)

static void append_clean(GString *out, const char *valid)
{
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        /* cmark prints U+FFFE and U+FFFF as bytes that are not UTF-8. */
        bool is_hidden =
            c == 0xfeff || c == 0xfffe || c == 0xffff || (c >= 0xe0000 && c <= 0xe007f);
        if (c == '\r' && at[1] != '\n')
            g_string_append_c(out, '\n');
        else if (c == '\n' || c == '\t' || !(text_is_control(c) || is_hidden))
            g_string_append_unichar(out, c);
    }
}

GString *markdown_clean(const MarkdownRules *rules, Span text)
{
    g_autofree char *valid = g_utf8_make_valid(text.len ? text.data : "", (gssize)text.len);
    g_autoptr(GString) clean = g_string_new(NULL);
    append_clean(clean, valid);
    if (!rules->redact)
        return g_steal_pointer(&clean);
    g_autoptr(GString) redacted = rules->redact(rules->data, span_of_string(clean));
    return g_string_new(g_utf8_validate(redacted->str, -1, NULL) ? redacted->str : "[redacted]");
}

static void cut(GString *text, size_t limit)
{
    if (text->len <= limit)
        return;
    const char *end = g_utf8_find_prev_char(text->str, text->str + limit - strlen(CUT_MARK) + 1);
    g_string_append(g_string_truncate(text, end ? (size_t)(end - text->str) : 0), CUT_MARK);
}

static void break_mentions(GString *text)
{
    g_string_replace(text, "@" ZERO_WIDTH_SPACE, "@", 0);
    g_string_replace(text, "@", "@" ZERO_WIDTH_SPACE, 0);
}

char *markdown_clean_line(const MarkdownRules *rules, Span text, size_t limit)
{
    g_autoptr(GString) clean = markdown_clean(rules, text);
    GString *line = g_string_new(g_strstrip(g_strdelimit(clean->str, "\n\t", ' ')));
    cut(line, limit);
    return g_string_free(line, FALSE);
}

char *markdown_line(const MarkdownRules *rules, Span text, size_t limit)
{
    g_autofree char *clean = markdown_clean_line(rules, text, limit);
    GString *line = g_string_new(clean);
    break_mentions(line);
    cut(line, limit);
    return g_string_free(line, FALSE);
}

static char *ticks_for(const char *code, size_t least)
{
    size_t count = least;
    for (const char *at = code; (at = strchr(at, '`')); at += strspn(at, "`"))
        count = MAX(count, strspn(at, "`") + 1);
    return g_strnfill(count, '`');
}

char *markdown_fence(const char *info, const char *code)
{
    g_autofree char *ticks = ticks_for(code, 3);
    const char *end = !*code || g_str_has_suffix(code, "\n") ? "" : "\n";
    return g_strconcat(ticks, info, "\n", code, end, ticks, NULL);
}

char *markdown_span(const char *code)
{
    g_autofree char *ticks = ticks_for(code, 1);
    const char *pad = strchr(code, '`') || !*code ? " " : "";
    return g_strconcat(ticks, pad, code, pad, ticks, NULL);
}

static cmark_node *parse(const char *text, int options)
{
    static const char *const extensions[] = {"table", "strikethrough", "autolink", "tasklist"};
    cmark_gfm_core_extensions_ensure_registered();
    cmark_parser *parser = cmark_parser_new(options);
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++)
        cmark_parser_attach_syntax_extension(parser, cmark_find_syntax_extension(extensions[i]));
    cmark_parser_feed(parser, text, strlen(text));
    cmark_node *document = cmark_parser_finish(parser);
    cmark_parser_free(parser);
    cmark_consolidate_text_nodes(document);
    return document;
}

char *markdown_to_plain(const char *text)
{
    g_autoptr(cmark_node) document = parse(text, CMARK_OPT_DEFAULT);
    return cmark_render_plaintext(document, CMARK_OPT_DEFAULT, 0);
}

/* A link is kept only if it has an allowed prefix, has nothing that could lead a browser out from
 * under that prefix, and holds no secret. */
static bool is_allowed_link(const MarkdownRules *rules, const char *url)
{
    g_autofree char *lower = g_ascii_strdown(url, -1);
    if (url[strspn(url, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-._~/:?#=+%,")] ||
        strstr(lower, "/..") || strstr(lower, "%2e") || strstr(lower, "%2f") ||
        strstr(lower, "%5c"))
        return false;
    g_autoptr(GString) clean = markdown_clean(rules, span_of(url));
    if (!g_str_equal(clean->str, url))
        return false;
    for (char *const *prefix = rules->links; prefix && *prefix; prefix++) {
        size_t len = strlen(*prefix) - (g_str_has_suffix(*prefix, "/") ? 1 : 0);
        if (g_ascii_strncasecmp(url, *prefix, len) == 0 && strchr("/?#", url[len]))
            return true;
    }
    return false;
}

/* Whether `info` can follow a code fence. GitHub acts on some words: it draws a diagram, or offers
 * to commit the code. */
static bool is_plain_info(const char *info)
{
    static const char *const active[] = {"suggestion", "mermaid", "geojson", "topojson",
                                         "stl",        "math",    NULL};
    size_t len = strspn(info, G_CSET_a_2_z G_CSET_DIGITS "+#-");
    return len > 0 && len <= INFO_BYTES_MAX && !info[len] && !g_strv_contains(active, info);
}

/* The parser fills each row of a table up to the width of its head, so a short text can ask for
 * gigabytes. This takes every line for a row, up to an empty one. */
static bool has_oversized_table(const char *text)
{
    size_t cells = 0, width = 0, bars = 0;
    for (const char *at = text; *at; at++) {
        bars += *at == '|';
        if (*at != '\n')
            continue;
        cells += width;
        width = at[1] == '\n' ? 0 : MAX(width, bars);
        bars = 0;
    }
    return cells > CELLS_MAX;
}

/* Lists the nodes, each after all of its descendants. Returns NULL if the tree is too deep or too
 * large to print in good time. */
static GPtrArray *list_nodes(cmark_node *document)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    unsigned depth = 0;
    for (cmark_node *node = document; node;) {
        for (; cmark_node_first_child(node); node = cmark_node_first_child(node))
            if (++depth > DEPTH_MAX)
                return NULL;
        for (; node && !cmark_node_next(node); node = cmark_node_parent(node), depth--)
            g_ptr_array_add(nodes, node);
        if (node) {
            g_ptr_array_add(nodes, node);
            node = cmark_node_next(node);
        }
        if (nodes->len > NODES_MAX)
            return NULL;
    }
    size_t url_bytes = 0;
    for (guint i = 0; i < nodes->len && url_bytes <= URL_BYTES_MAX; i++)
        url_bytes += strlen(cmark_node_get_url(nodes->pdata[i]) ?: "");
    return url_bytes <= URL_BYTES_MAX ? g_steal_pointer(&nodes) : NULL;
}

/* Entities have been decoded since the text was last cleaned. */
static void set_literal(const MarkdownRules *rules, cmark_node *node, const char *literal)
{
    g_autoptr(GString) text = markdown_clean(rules, span_of(literal));
    cmark_node_type type = cmark_node_get_type(node);
    if (type == CMARK_NODE_TEXT)
        break_mentions(text);
    if (type != CMARK_NODE_CODE_BLOCK)
        g_strdelimit(text->str, "\n\t", ' ');
    cmark_node_set_literal(node, text->str);
}

static cmark_node *put_before(const MarkdownRules *rules, cmark_node *node, cmark_node_type type,
                              const char *literal)
{
    cmark_node *added = cmark_node_new(type);
    set_literal(rules, added, literal);
    cmark_node_insert_before(node, added);
    return added;
}

/* Replaces a link or an image by its words, followed by its URL as code. */
static void make_inert(const MarkdownRules *rules, cmark_node *link, bool is_image)
{
    const char *url = cmark_node_get_url(link);
    cmark_node *first = cmark_node_first_child(link);
    const char *words = first && !cmark_node_next(first) ? cmark_node_get_literal(first) : NULL;
    g_autoptr(GString) typed = g_string_new(words);
    g_string_replace(typed, "@" ZERO_WIDTH_SPACE, "@", 0);
    bool is_bare = !first || (typed->len > 0 && g_str_has_suffix(url, typed->str));
    if (is_image)
        put_before(rules, link, CMARK_NODE_TEXT, "image: ");
    while (!is_bare && cmark_node_first_child(link))
        cmark_node_insert_before(link, cmark_node_first_child(link));
    if (!is_bare && *url)
        put_before(rules, link, CMARK_NODE_TEXT, " (");
    if (*url)
        put_before(rules, link, CMARK_NODE_CODE,
                   is_bare && words && g_str_has_prefix(url, "mailto:") ? typed->str : url);
    if (!is_bare && *url)
        put_before(rules, link, CMARK_NODE_TEXT, ")");
    cmark_node_free(link);
}

/* Puts an invisible paragraph between `node` and a list before it. Otherwise the printer would
 * separate the two with an HTML comment. */
static void separate_from_list(cmark_node *node)
{
    cmark_node *previous = cmark_node_previous(node);
    if (cmark_node_get_type(previous) != CMARK_NODE_LIST)
        return;
    cmark_node *gap = cmark_node_new(CMARK_NODE_PARAGRAPH), *text = cmark_node_new(CMARK_NODE_TEXT);
    cmark_node_set_literal(text, ZERO_WIDTH_SPACE);
    cmark_node_append_child(gap, text);
    cmark_node_insert_before(node, gap);
}

/* Gives a code block a harmless word after its fence. Without one it could be printed as an
 * indented block, whose meaning would depend on what stands before it. */
static void fix_code_block(cmark_node *node)
{
    const char *given = cmark_node_get_fence_info(node) ?: "";
    g_autofree char *info = g_ascii_strdown(given, (gssize)strcspn(given, " \t"));
    cmark_node_set_fence_info(node, is_plain_info(info) ? info : "text");
    separate_from_list(node);
}

static void fix_node(const MarkdownRules *rules, cmark_node *node)
{
    cmark_node_type type = cmark_node_get_type(node);
    const char *literal = cmark_node_get_literal(node);
    if (type == CMARK_NODE_HTML_INLINE || type == CMARK_NODE_HTML_BLOCK) {
        bool is_block = type == CMARK_NODE_HTML_BLOCK;
        cmark_node *shown =
            put_before(rules, node, is_block ? CMARK_NODE_CODE_BLOCK : CMARK_NODE_TEXT, literal);
        cmark_node_free(node);
        if (is_block)
            fix_code_block(shown);
    } else if (type == CMARK_NODE_LINK && is_allowed_link(rules, cmark_node_get_url(node))) {
        cmark_node_set_title(node, "");
    } else if (type == CMARK_NODE_LINK || type == CMARK_NODE_IMAGE) {
        make_inert(rules, node, type == CMARK_NODE_IMAGE);
    } else if (type == CMARK_NODE_LIST) {
        separate_from_list(node);
    } else if (literal) {
        set_literal(rules, node, literal);
        if (type == CMARK_NODE_CODE_BLOCK)
            fix_code_block(node);
    }
}

static char *rewrite(const MarkdownRules *rules, const char *text)
{
    g_autoptr(cmark_node) document = parse(text, CMARK_OPT_DEFAULT);
    g_autoptr(GPtrArray) nodes = list_nodes(document);
    for (guint i = 0; nodes && i < nodes->len; i++)
        fix_node(rules, nodes->pdata[i]);
    return nodes ? g_strchomp(cmark_render_commonmark(document, CMARK_OPT_DEFAULT, 0)) : NULL;
}

static bool is_harmless_node(const MarkdownRules *rules, cmark_node *node)
{
    cmark_node_type type = cmark_node_get_type(node);
    const char *literal = cmark_node_get_literal(node) ?: "";
    for (const char *at = literal; type == CMARK_NODE_TEXT && (at = strchr(at, '@')); at++)
        if (!g_str_has_prefix(at + 1, ZERO_WIDTH_SPACE))
            return false;
    for (const char *at = literal; *at; at = g_utf8_next_char(at))
        if (*at != '\n' && *at != '\t' && text_is_control(g_utf8_get_char(at)))
            return false;
    if (type == CMARK_NODE_LINK)
        return is_allowed_link(rules, cmark_node_get_url(node));
    if (type == CMARK_NODE_CODE_BLOCK)
        return is_plain_info(cmark_node_get_fence_info(node));
    return type != CMARK_NODE_HTML_INLINE && type != CMARK_NODE_HTML_BLOCK &&
           type != CMARK_NODE_IMAGE && type != CMARK_NODE_FOOTNOTE_REFERENCE &&
           type != CMARK_NODE_FOOTNOTE_DEFINITION;
}

/* Parses `text` again to check it. A rule is appended first, to check that the text leaves no block
 * open that would swallow what follows. */
static bool is_harmless(const MarkdownRules *rules, const char *text)
{
    g_autofree char *followed = g_strconcat(text, "\n\n---", NULL);
    g_autoptr(cmark_node) document = parse(followed, CMARK_OPT_FOOTNOTES);
    g_autoptr(GPtrArray) nodes = list_nodes(document);
    for (guint i = 0; nodes && i < nodes->len; i++)
        if (!is_harmless_node(rules, nodes->pdata[i]))
            return false;
    /* The printer indents a bullet by two. Deeper, the text could continue a list before it. */
    return nodes && (!g_ascii_isspace(text[0]) || g_str_has_prefix(text, "  - ")) &&
           cmark_node_get_type(cmark_node_last_child(document)) == CMARK_NODE_THEMATIC_BREAK;
}

/* Emphasis marks can split a secret that a reader still sees whole. In that case, returns the
 * reader's view, redacted, as a block of code. */
static char *redact_split_secret(const MarkdownRules *rules, const char *text)
{
    g_autofree char *seen = rules->redact ? markdown_to_plain(text) : NULL;
    g_autoptr(GString) redacted = seen ? markdown_clean(rules, span_of(seen)) : NULL;
    return !seen || g_str_equal(seen, redacted->str) ? g_strdup(text)
                                                     : markdown_fence("text", redacted->str);
}

static char *make_harmless(const MarkdownRules *rules, const char *clean)
{
    g_autofree char *text = g_strdup(clean);
    for (unsigned pass = 0; text && pass < PASSES && !has_oversized_table(text); pass++) {
        g_autofree char *before = text;
        text = rewrite(rules, before);
        if (text && !has_oversized_table(text) && is_harmless(rules, text))
            return redact_split_secret(rules, text);
    }
    return markdown_fence("text", clean);
}

/* Secrets are redacted ahead of the cut, which could leave the start of one. */
char *markdown_sanitise(const MarkdownRules *rules, Span text, size_t limit)
{
    g_autoptr(GString) clean = markdown_clean(rules, text);
    cut(clean, limit);
    for (;;) {
        g_autofree char *result = make_harmless(rules, clean->str);
        size_t len = strlen(result);
        if (len <= limit)
            return g_steal_pointer(&result);
        size_t shorter = clean->len * limit / len * 9 / 10;
        if (shorter <= strlen(CUT_MARK))
            return g_strdup(&CUT_MARK[1]);
        cut(clean, shorter);
    }
}
