/* Unwraps a model's events from AWS's binary event stream, so that usage_scan.h can read them.
 * meter.c calls it. Input is untrusted and may be split anywhere. No I/O, no allocation.
 *
 * A frame has its total length, the length of its headers and a checksum, in four bytes each. Then
 * come the headers, the payload and another checksum. A payload is {"bytes": BASE64}, and holds one
 * event. The checksums are left for the client to check. */
#pragma once

#include "base/span.h"

#include <stdint.h>

#define EVENT_STREAM_TYPE "application/vnd.amazon.eventstream"

/* The state of one response. Starts zeroed. */
typedef struct {
    uint32_t offset; /* in the present frame */
    uint32_t frame_bytes;
    uint32_t header_bytes;
    bool is_broken;  /* a frame's lengths were impossible, so the rest is ignored */
    uint8_t matched; /* how far the search for the base64 text has come in this payload */
    uint8_t bit_count;
    uint16_t bits; /* decoded, but not yet a whole byte */
} EventStream;

/* Consumes *in until it is empty or `size` bytes of events are in `out`. Returns those bytes. */
Span event_stream_take(EventStream *stream, Span *in, char *out, size_t size);
