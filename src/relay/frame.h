/* What passes through a conduit, between a server's gateway and postern-relay: frames of a kind, a
 * length of two bytes, and that many. Whoever reads them does not trust them. No I/O.
 *
 * The gateway sends a whole HTTP/1.1 request as FRAME_DATA, and then FRAME_ASK. The relay answers
 * with FRAME_HEAD, the decoded body as FRAME_DATA, and FRAME_END; or at any point with
 * FRAME_FAILED. Then the next request may come. After the head of a 101 there are no more frames,
 * and bytes pass both ways as they are. */
#pragma once

#include "base/span.h"

#define FRAME_PROTOCOL "postern-conduit" /* in Upgrade */

typedef enum {
    FRAME_NONE, /* it is not whole yet */
    FRAME_DATA = 'd',
    FRAME_ASK = 'a',  /* the port in two bytes, and one that says whether the method is HEAD */
    FRAME_HEAD = 'h', /* lines: the status, the length or -1, and then each name and each value */
    FRAME_END = 'e',
    FRAME_FAILED = 'f', /* why, in words */
} FrameKind;

enum {
    FRAME_HEADER_BYTES = 3,
    FRAME_BYTES_MAX = 0xffff,
    FRAME_REQUEST_BYTES_MAX = 26 << 20,
};

/* The payload borrows from *in. The kind may be any byte. */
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

/* Data that is too long for one becomes several. */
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
