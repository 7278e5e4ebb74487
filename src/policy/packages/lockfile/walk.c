#include "policy/packages/lockfile/walk.h"

#define ENDS_EARLY "the file ends too early"

bool walk_is_at(const Walk *walk, const char *pattern)
{
    size_t left = strlen(pattern);
    for (unsigned depth = walk->depth;; depth--) {
        const char *space = memrchr(pattern, ' ', left);
        const char *start = space ? space + 1 : pattern;
        Span wanted = {start, left - (size_t)(start - pattern)};
        if (span_is(wanted, "**"))
            return true;
        if (depth == 0)
            return false;
        Span key = walk->keys[depth - 1];
        if (!span_is(wanted, "*") &&
            (key.len != wanted.len || g_ascii_strncasecmp(key.data, start, key.len) != 0))
            return false;
        if (!space)
            return depth == 1;
        left = (size_t)(space - pattern);
    }
}

bool walk_fail(Walk *walk, const char *problem)
{
    walk->problem = walk->rest.len ? problem : ENDS_EARLY;
    return false;
}

bool walk_push(Walk *walk, Span key)
{
    if (walk->depth == WALK_DEPTH_MAX)
        return walk_fail(walk, "the file is nested too deeply");
    walk->keys[walk->depth++] = key;
    return true;
}

bool walk_push_member(Walk *walk)
{
    return walk_push(walk, walk_take(walk, 0));
}

bool walk_report(Walk *walk, Span key, Span value)
{
    if (!walk_push(walk, key))
        return false;
    walk->visit(walk, value);
    walk->depth--;
    return true;
}

bool walk_line(Walk *walk, Span *line)
{
    if (!span_take(&walk->rest, '\n', line))
        return false;
    while (line->len > 0 && g_ascii_isspace(line->data[line->len - 1]))
        line->len--;
    return true;
}

Span walk_until(Walk *walk, const char *stops)
{
    guint64 stop[4] = {0};
    for (const guchar *byte = (const guchar *)stops; *byte; byte++)
        stop[*byte / 64] |= G_GUINT64_CONSTANT(1) << *byte % 64;
    const guchar *text = (const guchar *)walk->rest.data;
    size_t len = 0;
    while (len < walk->rest.len && !(stop[text[len] / 64] >> text[len] % 64 & 1))
        len++;
    return walk_take(walk, len);
}

bool walk_through(Walk *walk, const char *end, Span *inside)
{
    const char *found = memmem(walk->rest.data, walk->rest.len, end, strlen(end));
    Span before = walk_take(walk, found ? (size_t)(found - walk->rest.data) : walk->rest.len);
    if (!found)
        return walk_fail(walk, ENDS_EARLY);
    walk_take(walk, strlen(end));
    if (inside)
        *inside = before;
    return true;
}

static bool ends_in_escape(Span text)
{
    size_t count = 0;
    while (count < text.len && text.data[text.len - 1 - count] == '\\')
        count++;
    return count % 2 == 1;
}

bool walk_quoted(Walk *walk, Span *text)
{
    char quote = *walk_take(walk, 1).data;
    Span rest = walk->rest;
    do {
        const char *end = memchr(rest.data, quote, rest.len);
        if (!end) {
            walk_take(walk, walk->rest.len);
            return walk_fail(walk, ENDS_EARLY);
        }
        *text = (Span){walk->rest.data, (size_t)(end - walk->rest.data)};
        rest = span_skip(walk->rest, text->len + 1);
    } while (quote == '"' && ends_in_escape(*text));
    if (memchr(text->data, '\n', text->len))
        return walk_fail(walk, "a string is not closed");
    walk->rest = rest;
    return true;
}

size_t walk_blanks(Walk *walk)
{
    size_t len = 0;
    while (len < walk->rest.len && (walk->rest.data[len] == ' ' || walk->rest.data[len] == '\t'))
        len++;
    return walk_take(walk, len).len;
}

void walk_space(Walk *walk, const char *comment)
{
    for (;;) {
        size_t len = 0;
        while (len < walk->rest.len && g_ascii_isspace(walk->rest.data[len]))
            len++;
        walk_take(walk, len);
        if (walk_peek(walk) != comment[0] || !span_starts_with(walk->rest, comment))
            return;
        walk_until(walk, "\n");
    }
}
