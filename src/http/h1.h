/* A strict parser and writer for HTTP/1.1 (RFC 9112), for programs that pass messages between
 * untrusted peers, such as the edge. No I/O.
 *
 * To prevent request smuggling, whatever two parsers might read differently is refused, and nothing
 * is passed through: a message is taken apart into an HttpHead and body bytes, and written afresh
 * from those. */
#pragma once

#include "http/head.h"

enum {
    H1_CHUNK_LINE_MAX = 1024
};

/* What a call of the parser found. */
typedef enum {
    H1_INVALID, /* see `problem`; the parser must not be used again */
    H1_NEED_MORE,
    H1_HEAD, /* a whole request or response head */
    H1_DATA, /* a piece of the body */
    H1_END,  /* the end of the body */
} H1Event;

/* The part of a message that the parser reads next. */
typedef enum {
    H1_AT_HEAD,
    H1_AT_SIZED_BODY,
    H1_AT_OPEN_BODY, /* ends when the connection does */
    H1_AT_CHUNK_SIZE,
    H1_AT_CHUNK,
    H1_AT_CHUNK_END,
    H1_AT_TRAILERS,
} H1Place;

/* The parser for one direction of one connection. Starts zeroed. */
typedef struct {
    H1Place place;
    size_t scanned;      /* so that a head that trickles in is searched once */
    uint64_t remaining;  /* bytes left in the body or the chunk */
    bool is_old;         /* the last head was HTTP/1.0 */
    bool keep_alive;     /* the last head lets the connection carry another message */
    const char *problem; /* why the input is invalid; static text that never quotes the input */
    bool too_large;      /* the problem is that the head is over a limit */
} H1Parser;

/* Parse a head from the front of *in into `head`, and advance *in past what was used. After
 * H1_NEED_MORE, call again with what is left, followed by new bytes. After H1_HEAD with
 * head->has_body, call h1_take_body(). `answers_head` says that the request's method was HEAD. */
H1Event h1_take_request(H1Parser *parser, Span *in, HttpHead *head);
H1Event h1_take_response(H1Parser *parser, Span *in, bool answers_head, HttpHead *head);

/* Parses the next part of a body from the front of *in, and advances *in. H1_DATA sets *data, which
 * borrows from the input. H1_END fills `trailers`. */
H1Event h1_take_body(H1Parser *parser, Span *in, Span *data, HttpHead *trailers);

/* Checks header field lines that each end in CRLF, and adds them to `head`, which borrows from
 * `lines`. False, with parser->problem set, if one is invalid. */
bool h1_read_fields(H1Parser *parser, Span lines, HttpHead *head);

/* Call this after a 101 response. All that follows on the connection is then parsed as one body. */
void h1_switch_protocols(H1Parser *parser);

/* Appends a request head to `out`. A body of unknown length is announced as chunked. */
void h1_write_request(GString *out, const HttpHead *head);

/* The header fields of a response that concern only this connection. */
typedef struct {
    bool chunked;
    bool upgrade;           /* adds an Upgrade field with the head's `upgrade` */
    const char *connection; /* the value of a Connection field, or NULL */
} H1Framing;

void h1_write_response(GString *out, const HttpHead *head, H1Framing framing);

/* Appends the line that goes before a chunk of `len` bytes. The caller adds the chunk, then
 * CRLF. */
void h1_write_chunk_size(GString *out, size_t len);

/* Appends the end of a chunked body. `trailers` may be NULL. */
void h1_write_last_chunk(GString *out, const HttpHead *trailers);
