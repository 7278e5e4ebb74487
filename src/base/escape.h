/* Decodes one escape sequence: a URL's %NN (RFC 3986 section 2.1), one of JSON's backslash escapes
 * (RFC 8259 section 7), or C's \xNN. The searches for secrets use this to see through escaping. The
 * input is untrusted. No I/O, no allocation. */
#pragma once

#include "base/span.h"

typedef struct {
    size_t taken; /* the length of the escape; 0 if the input does not start with one */
    bool cut_off; /* the input ends in the middle of what may be an escape */
    size_t len;   /* the length of the decoded `bytes`; less than `taken` */
    char bytes[6];
} Escape;

static inline bool escape_may_start(char c)
{
    return c == '%' || c == '\\';
}

/* Decodes the escape at the start of `in`. escape_may_start() must be true of its first byte. */
Escape escape_read(Span in);
