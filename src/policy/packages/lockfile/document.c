#include "policy/packages/lockfile/document.h"

#include "policy/packages/lockfile/cut.h"

static size_t line_at(Span text, const char *at)
{
    size_t line = 1;
    for (const char *byte = text.data; byte < at; byte++)
        line += *byte == '\n';
    return line;
}

static bool check_text(Span text, GError **error)
{
    if (memchr(text.data, '\0', text.len))
        return fail(error, "the file is not text in UTF-8 or UTF-16");
    Span inner = cut_spaces(text);
    if (!memchr(inner.data, '\n', inner.len) && memchr(inner.data, '\r', inner.len))
        return fail(error, "the file's lines end in CR alone; save it with LF or CRLF");
    const char *marker =
        span_starts_with(text, "<<<<<<<") ? text.data : memmem(text.data, text.len, "\n<<<<<<<", 8);
    return !marker ||
           fail(error, "line %zu: a merge conflict is not resolved", line_at(text, marker + 1));
}

bool document_walk(Span contents, WalkSyntax syntax, Walk *walk, void (*finish)(Walk *walk),
                   GError **error)
{
    bool binary = syntax == walk_bun_binary;
    Span text = contents.len ? contents : span_of("");
    g_autofree char *converted = NULL;
    /* PowerShell writes UTF-16 for `pip freeze > requirements.txt`. */
    if (span_starts_with(text, "\xff\xfe") || span_starts_with(text, "\xfe\xff")) {
        converted =
            g_convert(text.data, (gssize)text.len, "UTF-8", "UTF-16", NULL, &text.len, NULL);
        if (!converted)
            return fail(error, "the file is not text in UTF-8 or UTF-16");
        text.data = converted;
    }
    text = span_without_bom(text);
    if (!binary && !check_text(text, error))
        return false;
    walk->rest = text;
    if (syntax && !syntax(walk))
        return binary ? fail(error, "%s", walk->problem)
                      : fail(error, "line %zu: %s", line_at(text, walk->rest.data), walk->problem);
    finish(walk);
    return true;
}
