/* Lets the secret scanner see through encodings. A "view" of some untrusted bytes is a copy of the
 * parts of them that are text in one encoding, decoded and joined together. The scanner searches
 * each view as it does the original. Making a view takes time in proportion to the input. No
 * I/O. */
#pragma once

#include "base/span.h"

typedef enum {
    VIEW_DIGITS,  /* base64 in either alphabet, and hex; at any alignment, and wrapped */
    VIEW_ESCAPES, /* percent and backslash escapes; see base/escape.h */
    VIEW_WIDE,    /* UTF-16 and UTF-32, in either byte order */
    VIEW_COUNT,
} ViewKind;

enum {
    VIEW_TEXT_MIN = 16, /* shorter text may be left out */
    VIEW_GAP = 0xff,    /* the byte that follows each decoded part in a view */
};

/* Replaces the content of `view` with the view of `in`. Unless `origins` is NULL, it gets a guint32
 * for each byte of the view: the offset in `in` that the byte came from or, for VIEW_GAP, the
 * offset at which the part ended. */
void decode_view(ViewKind kind, Span in, GString *view, GArray *origins);
