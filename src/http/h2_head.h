/* Builds an HttpHead from the decoded fields of an HTTP/2 header block (RFC 9113 section 8), for
 * the edge's HTTP/2 connections. Input is untrusted. No I/O. The fields go through the HTTP/1.1
 * parser's checks, so neither version can carry what the other would refuse. */
#pragma once

#include "http/h1.h"

/* The state while one header block is received. Starts zeroed. */
typedef struct {
    H1Parser checks; /* its `problem` and `too_large` say why a head is not valid */
    size_t bytes;    /* the size of all fields so far, including those that were dropped */
    GString *cookies;
} H2Block;

/* Adds one field to `head`, which must be empty before a block's first field. An invalid field is
 * reported later, by the functions below. */
void h2_block_add(H2Block *block, HttpHead *head, Span name, Span value);

/* After the last field, these finish `head` as a request, a response or trailers. They return
 * false, with block->checks.problem set, if it is invalid. `ends` says that the stream ends with
 * this block, and `answers_head` that the request's method was HEAD. */
bool h2_block_to_request(H2Block *block, HttpHead *head, bool ends);
bool h2_block_to_response(H2Block *block, HttpHead *head, bool ends, bool answers_head);
bool h2_block_to_trailers(H2Block *block, HttpHead *head);

/* Frees what `block` holds, and leaves it ready for another header block. */
void h2_block_clear(H2Block *block);
