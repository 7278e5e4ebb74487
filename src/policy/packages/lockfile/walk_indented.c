/* The scanners for syntaxes that nest by indentation: YAML, yarn.lock and Gemfile.lock. See
 * walk.h. */
#include "policy/packages/lockfile/cut.h"
#include "policy/packages/lockfile/walk.h"

typedef struct {
    Walk *walk;
    size_t columns[WALK_DEPTH_MAX]; /* of each key */
} Outline;

/* Pops the keys that a line at `column` is not indented under, and pushes `key`. A list's members
 * may have the same indentation as the list's key. */
static bool open_key(Outline *outline, size_t column, Span key)
{
    Walk *walk = outline->walk;
    for (; walk->depth > 0; walk->depth--) {
        size_t outer = outline->columns[walk->depth - 1];
        if (outer < column || (outer == column && key.len == 0 && walk->keys[walk->depth - 1].len))
            break;
    }
    if (!walk_push(walk, key))
        return false;
    outline->columns[walk->depth - 1] = column;
    return true;
}

/* Takes the next line that is not blank or a comment. */
static bool take_entry(Walk *walk, size_t *column, Span *text)
{
    do {
        *column = walk_blanks(walk);
        if (!walk_line(walk, text))
            return false;
    } while (text->len == 0 || text->data[0] == '#');
    return true;
}

/* Goes back to `at`, which is earlier in the input. */
static void rewind_to(Walk *walk, const char *at)
{
    walk->rest = (Span){at, (size_t)(walk->rest.data - at) + walk->rest.len};
}

static bool fail_at(Walk *walk, Span text, const char *problem)
{
    rewind_to(walk, text.data);
    return walk_fail(walk, problem);
}

static bool is_quote(char byte)
{
    return byte == '"' || byte == '\'';
}

/* A colon belongs to a plain scalar unless a space follows. */
static bool take_flow_scalar(Walk *walk, Span *text)
{
    if (is_quote(walk_peek(walk)))
        return walk_quoted(walk, text);
    text->data = walk->rest.data;
    for (;;) {
        walk_until(walk, ":,]}\n");
        if (walk_peek(walk) != ':' || walk->rest.len == 1 || g_ascii_isspace(walk->rest.data[1]))
            break;
        walk_take(walk, 1);
    }
    *text = cut_spaces((Span){text->data, (size_t)(walk->rest.data - text->data)});
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): walk_push() bounds it */
static bool take_flow(Walk *walk)
{
    Span text;
    walk_space(walk, "#");
    char close = walk_accept(walk, '{') ? '}' : walk_accept(walk, '[') ? ']' : '\0';
    if (!close) {
        if (!take_flow_scalar(walk, &text))
            return false;
        walk->visit(walk, text);
        return true;
    }
    for (bool more = true;; more = walk_accept(walk, ',')) {
        walk_space(walk, "#");
        if (walk_accept(walk, close))
            return true;
        if (!more)
            return walk_fail(walk, "expected a comma");
        text = walk_take(walk, 0);
        if (close == '}' && !take_flow_scalar(walk, &text))
            return false;
        if (close == '}' && !walk_accept(walk, ':'))
            return walk_fail(walk, "expected a colon");
        if (!walk_push(walk, text) || !take_flow(walk))
            return false;
        walk->depth--;
        walk_space(walk, "#");
    }
}

/* Passes over the lines that continue a scalar whose key is at `column`. */
static void skip_deeper(Walk *walk, size_t column)
{
    for (Span line, start = walk->rest;; start = walk->rest) {
        size_t indent = walk_blanks(walk);
        if (indent <= column && !g_ascii_isspace(walk_peek(walk))) {
            walk->rest = start;
            return;
        }
        if (!walk_line(walk, &line))
            return;
    }
}

static bool take_yaml_value(Walk *walk, size_t column, Span value)
{
    Span comment;
    if (value.len == 0 || value.data[0] == '#' || value.data[0] == '&')
        return true;
    if (value.data[0] == '{' || value.data[0] == '[') {
        rewind_to(walk, value.data);
        if (!take_flow(walk))
            return false;
        walk_blanks(walk);
        return strchr("#\r\n", walk_peek(walk)) || walk_fail(walk, "expected the end of the line");
    }
    cut_at(&value, " #", &comment);
    value = cut_spaces(value);
    if (is_quote(value.data[0]) && walk->rest.len == 0 && cut_quotes(value).len == value.len)
        return walk_fail(walk, "a string is not closed");
    walk->visit(walk, cut_quotes(value));
    skip_deeper(walk, column);
    return true;
}

static bool take_yaml_entry(Outline *outline, size_t column, Span text)
{
    Walk *walk = outline->walk;
    /* "? key" and ": value" are how a very long key is written. */
    if (cut_prefix(&text, "? "))
        return open_key(outline, column, cut_quotes(text));
    if (cut_prefix(&text, ": "))
        column += 2;
    bool member = span_is(text, "-") || span_starts_with(text, "- ");
    size_t inner = column;
    if (member) {
        if (!open_key(outline, column, (Span){text.data, 0}))
            return false;
        inner += text.len;
        text = cut_spaces(span_skip(text, 1));
        inner -= text.len;
    }
    Span key = text;
    Span value = {text.data + text.len, 0};
    bool flow = span_starts_with(text, "{") || span_starts_with(text, "[");
    if (!flow && (cut_at(&key, ": ", &value) || cut_suffix(&key, ":")))
        return (key.len == 0 || open_key(outline, inner, cut_quotes(key))) &&
               take_yaml_value(walk, inner, cut_spaces(value));
    bool under_key = walk->depth > 0 && outline->columns[walk->depth - 1] < column;
    return member || (under_key && (flow || walk->rest.len > 0))
               ? take_yaml_value(walk, column, text)
               : fail_at(walk, text, "expected a key and a colon");
}

bool walk_yaml(Walk *walk)
{
    Outline outline = {walk};
    size_t column = 0;
    for (Span text; take_entry(walk, &column, &text);)
        if (!span_is(text, "---") && !take_yaml_entry(&outline, column, text))
            return false;
    return true;
}

bool walk_yarn(Walk *walk)
{
    Outline outline = {walk};
    size_t column = 0;
    for (Span text; take_entry(walk, &column, &text);) {
        Span key = text;
        Span value;
        if (cut_suffix(&key, ":") || cut_prefix(&key, "? ")) {
            if (key.len > 0 && !open_key(&outline, column, cut_quotes(key)))
                return false;
            continue;
        }
        if (column == 0 || !cut_at(&key, " ", &value))
            return fail_at(walk, text, "expected a package or one of its fields");
        value = cut_spaces(value);
        if (value.data[0] == '"' && cut_quotes(value).len == value.len)
            return fail_at(walk, text, "a string is not closed");
        cut_suffix(&key, ":");
        if (!open_key(&outline, column, cut_quotes(key)))
            return false;
        walk->visit(walk, cut_quotes(value));
    }
    return true;
}

bool walk_bundler(Walk *walk)
{
    Outline outline = {walk};
    size_t column = 0;
    for (Span key; take_entry(walk, &column, &key);) {
        Span value = {key.data, 0};
        cut_at(&key, ": ", &value);
        if (!open_key(&outline, column, key))
            return false;
        walk->visit(walk, value);
    }
    return true;
}
