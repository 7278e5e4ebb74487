/* Decompresses an HTTP body that has a content coding (RFC 9110 section 8.4.1), a piece at a time.
 * The edge uses it to search a compressed response for credentials. Input is untrusted. No I/O.
 * However far the input expands, a decoder holds only one piece of input, one piece of output, and
 * the coding's window. */
#pragma once

#include "http/head.h"

typedef enum {
    CODING_UNKNOWN, /* an unsupported coding, or more than one */
    CODING_IDENTITY,
    CODING_GZIP,
    CODING_DEFLATE,
    CODING_BROTLI, /* from here on, the window takes megabytes */
    CODING_ZSTD,
} Coding;

/* The coding that the Content-Encoding fields of `head` name. */
Coding coding_of(const HttpHead *head);

/* Makes `head` describe the decompressed body: removes its Content-Encoding, digests and length. */
void coding_remove(HttpHead *head);

typedef struct Decoder Decoder;

/* `coding` must not be CODING_UNKNOWN or CODING_IDENTITY. */
Decoder *decoder_new(Coding coding);
void decoder_free(Decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_free)

/* Adds a copy of `input` to what is waiting to be decompressed. */
void decoder_feed(Decoder *decoder, Span input);

/* Whether decoder_take() may have more to give for what was fed. */
bool decoder_has_more(const Decoder *decoder);

/* Decompresses the next piece into *output, which may be empty and is valid until the next call.
 * False if the input is damaged. */
bool decoder_take(Decoder *decoder, Span *output);

/* Whether all that was fed has been decompressed, and forms a complete stream. */
bool decoder_is_whole(const Decoder *decoder);
