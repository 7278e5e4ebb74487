/* Finds the values of known secrets in untrusted text, for the secret scanner, and hides them in
 * text that is to be stored, such as logs. No I/O.
 *
 * A value is found in plain form, in base64 (either alphabet, any alignment) and in hex; with any
 * of its bytes percent-encoded or JSON-escaped; and with white space or NULs anywhere in it, which
 * covers wrapped lines, UTF-16 and UTF-32.
 *
 * A ValueStream holds back text that matches the start of a value, so whoever can watch its output
 * can guess a secret byte by byte. For data that goes back into a sandbox, use scrub.h instead. */
#pragma once

#include "base/span.h"

enum {
    VALUE_BYTES_MIN = 8, /* a shorter value would be found by chance, and is left out */
    /* A value can be missed if white space or escapes stretch it over more bytes than this. */
    VALUE_SPREAD_MAX = 256 << 10
};

typedef struct Values Values;

/* Prepares the search for `secrets`, an array of Secret, which may be NULL. With `each_line`, each
 * line of a value of several lines is also searched for by itself. */
Values *values_new(const GPtrArray *secrets, bool each_line);
void values_free(Values *values);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Values, values_free)

typedef struct {
    guint secret; /* an index into the array of secrets */
    size_t start;
    size_t end;
} ValueMatch;

/* Appends a ValueMatch to `matches` for each value in `text`, in no order and perhaps more than
 * once. Returns the offset of the first unfinished match, which more text could complete, or
 * text.len if there is none. `text` must be shorter than 4 GiB. */
size_t values_find(const Values *values, Span text, GArray *matches);

/* Overwrites each value in `text` with asterisks. The length and the line breaks stay as they
 * are. */
void values_hide(const Values *values, GString *text);

/* The state for hiding values in text that arrives in pieces. Starts zeroed. */
typedef struct {
    GString *held;
    size_t hidden; /* how much of `held` belongs to a match that began before it */
    GString *out;
} ValueStream;

/* Adds a piece, and returns the text that can be stored now, with values hidden. It is valid until
 * the next call. With `is_last`, nothing is held back. */
Span value_stream_take(ValueStream *stream, const Values *values, Span piece, bool is_last);
void value_stream_clear(ValueStream *stream);
