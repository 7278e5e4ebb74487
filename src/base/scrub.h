/* Removes known secrets from data that a run can see, such as a server's response, and from what a
 * run prints. No I/O.
 *
 * A secret is found in plain form, percent-encoded, JSON-escaped, and inside base64 such as that of
 * Basic authentication. Its replacement has the same length, so Content-Length and other framing
 * stay valid. A run could try to learn a secret by sending guesses through this module. So neither
 * the time taken nor the number of bytes delayed shows how much of a guess is right, beyond the
 * first few bytes. */
#pragma once

#include "base/span.h"

enum {
    SCRUB_SECRET_BYTES_MIN = 8 /* a shorter secret would match by chance */
};

typedef struct Scrub Scrub;

/* Prepares the search for one secret, which must have no control character, and at least
 * SCRUB_SECRET_BYTES_MIN bytes. It will be replaced by `stand_in` if that has the same length, and
 * otherwise by asterisks. */
Scrub *scrub_new(Span secret, Span stand_in);
void scrub_free(Scrub *scrub);

/* Replaces each secret in `text`, in place. Here and below, `scrubs` is an array of Scrub. */
void scrub_text(const GPtrArray *scrubs, GString *text);

/* The state for scrubbing data that arrives in pieces. The end of a piece is held back if it could
 * be the start of a secret. Starts zeroed. */
typedef struct {
    GString *pending;
    size_t released; /* how many bytes at the start of `pending` the last call returned */
} ScrubStream;

/* Adds a piece, and returns the scrubbed bytes that can be passed on now. They are valid until the
 * next call, and may point into `piece`. */
Span scrub_stream_take(ScrubStream *stream, const GPtrArray *scrubs, Span piece);

/* Adds the last piece, and returns all the remaining bytes, scrubbed. The stream can then be used
 * again for other data. */
Span scrub_stream_take_last(ScrubStream *stream, const GPtrArray *scrubs, Span piece);

/* Returns the bytes that were held back. Call it when no more data will come. */
Span scrub_stream_finish(ScrubStream *stream);

void scrub_stream_clear(ScrubStream *stream);
