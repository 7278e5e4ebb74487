/* A Span is a pointer and a length that borrow someone else's bytes. Postern passes untrusted data
 * as a Span, because such data may contain NULs and need not end with one. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    const char *data;
    size_t len;
} Span;

static inline Span span_of(const char *text)
{
    return (Span){text, strlen(text)};
}

static inline Span span_of_bytes(GBytes *bytes)
{
    return (Span){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}

static inline Span span_of_string(const GString *string)
{
    return (Span){string->str, string->len};
}

static inline bool span_starts_with(Span span, const char *prefix)
{
    size_t len = strlen(prefix);
    return span.len >= len && (len == 0 || memcmp(span.data, prefix, len) == 0);
}

static inline bool span_is(Span span, const char *text)
{
    return span.len == strlen(text) && span_starts_with(span, text);
}

static inline bool span_same(Span a, Span b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

/* Ignores ASCII letter case. */
static inline bool span_is_caseless(Span span, const char *text)
{
    return span.len == strlen(text) &&
           (span.len == 0 || g_ascii_strncasecmp(span.data, text, span.len) == 0);
}

/* `span` without its first `count` bytes. `count` must not exceed the length. */
static inline Span span_skip(Span span, size_t count)
{
    return (Span){span.data + count, span.len - count};
}

#define UTF8_BOM "\xef\xbb\xbf"

/* `span` without the UTF-8 byte order mark that some editors put at the start of a file. */
static inline Span span_without_bom(Span span)
{
    return span_starts_with(span, UTF8_BOM) ? span_skip(span, strlen(UTF8_BOM)) : span;
}

/* Splits off the next field: *field gets the bytes of *rest up to the next `separator`, or all of
 * them if there is none, and *rest moves past both. Returns false if *rest is empty. */
static inline bool span_take(Span *rest, char separator, Span *field)
{
    if (rest->len == 0)
        return false;
    const char *end = memchr(rest->data, separator, rest->len);
    *field = (Span){rest->data, end ? (size_t)(end - rest->data) : rest->len};
    *rest = span_skip(*rest, field->len + (end != NULL));
    return true;
}

static inline char *span_dup(Span span)
{
    return g_strndup(span.len ? span.data : "", span.len);
}
