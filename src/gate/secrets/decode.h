/* Views of untrusted bytes: the parts that are encoded text, decoded and strung together. Each
 * takes time in proportion to its input. No I/O. */
#pragma once

#include "base/span.h"

typedef enum {
    VIEW_DIGITS,  /* base64 in either alphabet, and hex; at any alignment, and wrapped */
    VIEW_ESCAPES, /* see base/escape.h */
    VIEW_WIDE,    /* UTF-16 and UTF-32, in either byte order */
    VIEW_COUNT,
} ViewKind;

enum {
    VIEW_TEXT_MIN = 16, /* shorter text may be left out */
    VIEW_GAP = 0xff,    /* ends each part */
};

/* Replaces the content of `view`. Unless `origins` is NULL, it gets a guint32 for each byte of the
 * view: where in `in` that came from, or for a gap, where the part ended. */
void decode_view(ViewKind kind, Span in, GString *view, GArray *origins);
