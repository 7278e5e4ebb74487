/* The framing in a preview tunnel, which carries a browser's requests to a web application
 * inside a thread. One end is the server's preview gateway, and the other is postern-relay,
 * beside the worker. A frame is one byte for its kind, a two-byte big-endian length, and that
 * many bytes of payload. Neither end trusts the frames that it reads. This file does no I/O.
 *
 * The gateway sends a whole HTTP/1.1 request as FRAME_DATA, and then FRAME_ASK. The relay
 * answers with FRAME_HEAD, the decoded body as FRAME_DATA, and FRAME_END; or at any point with
 * FRAME_FAILED. Then the next request may come. After the head of a 101 response there are no
 * more frames, and raw bytes pass both ways. */
#pragma once

#include "base/span.h"

#define FRAME_PROTOCOL "postern-conduit" /* the Upgrade header that opens a tunnel */

typedef enum {
    FRAME_NONE, /* no complete frame has arrived yet */
    FRAME_DATA = 'd',
    FRAME_ASK = 'a', /* the port in two bytes, then a byte that is 1 if the method is HEAD */
    /* a line each: the status, the body's length or -1, each header's name and value */
    FRAME_HEAD = 'h',
    FRAME_END = 'e',
    FRAME_FAILED = 'f', /* the reason, as text for the user */
} FrameKind;

enum {
    FRAME_HEADER_BYTES = 3,
    FRAME_BYTES_MAX = 0xffff,
    FRAME_REQUEST_BYTES_MAX = 26 << 20,
};

/* Takes one frame off the front of *in, and points *payload into the same buffer. Returns
 * FRAME_NONE, and takes nothing, if the frame is incomplete. The kind is not validated, and may
 * be any byte. */
static inline FrameKind frame_take(Span *in, Span *payload)
{
    const guchar *header = (const guchar *)in->data;
    size_t len = in->len < FRAME_HEADER_BYTES ? 0 : (size_t)(header[1] << 8 | header[2]);
    if (in->len < FRAME_HEADER_BYTES + len)
        return FRAME_NONE;
    *payload = (Span){in->data + FRAME_HEADER_BYTES, len};
    *in = span_skip(*in, FRAME_HEADER_BYTES + len);
    return header[0] ?: FRAME_FAILED;
}

/* Appends a frame to `out`. A payload over FRAME_BYTES_MAX is split into several frames of that
 * kind. */
static inline void frame_add(GString *out, FrameKind kind, Span payload)
{
    do {
        size_t len = MIN(payload.len, FRAME_BYTES_MAX);
        const char header[FRAME_HEADER_BYTES] = {(char)kind, (char)(len >> 8), (char)len};
        g_string_append_len(out, header, sizeof header);
        g_string_append_len(out, payload.data, (gssize)len);
        payload = span_skip(payload, len);
    } while (payload.len > 0);
}
