/* Small functions that take a Span apart without copying it. The lockfile scanners and the parser
 * of registry URLs use them on untrusted text; none reads outside its span. */
#pragma once

#include "base/span.h"

/* Removes `prefix` from the front of *span if it is there, and returns whether it was. */
static inline bool cut_prefix(Span *span, const char *prefix)
{
    bool found = span_starts_with(*span, prefix);
    if (found)
        *span = span_skip(*span, strlen(prefix));
    return found;
}

/* Removes `suffix` from the end of *span if it is there, and returns whether it was. */
static inline bool cut_suffix(Span *span, const char *suffix)
{
    size_t len = strlen(suffix);
    bool found = span->len >= len && span_is(span_skip(*span, span->len - len), suffix);
    if (found)
        span->len -= len;
    return found;
}

/* Splits *span at the first `separator`. *span keeps what comes before it, and *after gets what
 * follows it. Returns false, and changes nothing, if there is no separator. */
static inline bool cut_at(Span *span, const char *separator, Span *after)
{
    const char *at = span->len ? memmem(span->data, span->len, separator, strlen(separator)) : NULL;
    if (!at)
        return false;
    *after = span_skip(*span, (size_t)(at - span->data) + strlen(separator));
    span->len = (size_t)(at - span->data);
    return true;
}

/* Splits *span as cut_at() does, but at the last occurrence of the byte `separator`. */
static inline bool cut_at_last(Span *span, char separator, Span *after)
{
    const char *at = span->len ? memrchr(span->data, separator, span->len) : NULL;
    if (!at)
        return false;
    *after = span_skip(*span, (size_t)(at - span->data) + 1);
    span->len = (size_t)(at - span->data);
    return true;
}

/* Removes the leading ASCII letters, digits and bytes of `others` from *span, and returns them. */
static inline Span cut_word(Span *span, const char *others)
{
    Span word = {span->data, 0};
    while (word.len < span->len && word.data[word.len] &&
           (g_ascii_isalnum(word.data[word.len]) || strchr(others, word.data[word.len])))
        word.len++;
    if (word.len > 0)
        *span = span_skip(*span, word.len);
    return word;
}

/* Whether `span` is not empty, and has only ASCII letters, digits and bytes of `others`. */
static inline bool cut_is_word(Span span, const char *others)
{
    return cut_word(&span, others).len > 0 && span.len == 0;
}

/* Returns `span` without the white space at either end. */
static inline Span cut_spaces(Span span)
{
    while (span.len > 0 && g_ascii_isspace(span.data[0]))
        span = span_skip(span, 1);
    while (span.len > 0 && g_ascii_isspace(span.data[span.len - 1]))
        span.len--;
    return span;
}

/* Returns `span` without the matching single or double quotes around it, if it has them. */
static inline Span cut_quotes(Span span)
{
    bool quoted = span.len >= 2 && (span.data[0] == '"' || span.data[0] == '\'') &&
                  span.data[span.len - 1] == span.data[0];
    return quoted ? (Span){span.data + 1, span.len - 2} : span;
}
