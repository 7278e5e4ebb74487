/* Ways to take a span apart, for the readers of lockfiles and of registries' paths. */
#pragma once

#include "base/span.h"

/* Each removes the text if it is there, and says whether it was. */
static inline bool cut_prefix(Span *span, const char *prefix)
{
    bool found = span_starts_with(*span, prefix);
    if (found)
        *span = span_skip(*span, strlen(prefix));
    return found;
}

static inline bool cut_suffix(Span *span, const char *suffix)
{
    size_t len = strlen(suffix);
    bool found = span->len >= len && span_is(span_skip(*span, span->len - len), suffix);
    if (found)
        span->len -= len;
    return found;
}

/* Divides *span at the first `separator`: it keeps what is before. False if there is none. */
static inline bool cut_at(Span *span, const char *separator, Span *after)
{
    const char *at = span->len ? memmem(span->data, span->len, separator, strlen(separator)) : NULL;
    if (!at)
        return false;
    *after = span_skip(*span, (size_t)(at - span->data) + strlen(separator));
    span->len = (size_t)(at - span->data);
    return true;
}

/* The same at the last one. */
static inline bool cut_at_last(Span *span, char separator, Span *after)
{
    const char *at = span->len ? memrchr(span->data, separator, span->len) : NULL;
    if (!at)
        return false;
    *after = span_skip(*span, (size_t)(at - span->data) + 1);
    span->len = (size_t)(at - span->data);
    return true;
}

/* Takes the letters, digits and bytes of `others` off the front of *span. */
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

/* Whether it is such a word and nothing else. */
static inline bool cut_is_word(Span span, const char *others)
{
    return cut_word(&span, others).len > 0 && span.len == 0;
}

static inline Span cut_spaces(Span span)
{
    while (span.len > 0 && g_ascii_isspace(span.data[0]))
        span = span_skip(span, 1);
    while (span.len > 0 && g_ascii_isspace(span.data[span.len - 1]))
        span.len--;
    return span;
}

static inline Span cut_quotes(Span span)
{
    bool quoted = span.len >= 2 && (span.data[0] == '"' || span.data[0] == '\'') &&
                  span.data[span.len - 1] == span.data[0];
    return quoted ? (Span){span.data + 1, span.len - 2} : span;
}
