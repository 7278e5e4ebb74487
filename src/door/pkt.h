/* Reads and writes pkt-lines, the length-prefixed packets of git's protocol
 * (gitprotocol-common(5)). push.c uses it to talk to a `git push` in the sandbox. Input is
 * untrusted. No I/O. */
#pragma once

#include "base/span.h"

enum {
    PKT_PAYLOAD_MAX = 65516
};

typedef enum {
    PKT_INVALID,
    PKT_NEED_MORE,
    PKT_FLUSH,
    PKT_DATA,
} PktEvent;

/* Takes one packet off the front of *in. For PKT_DATA, *payload borrows from the input. For
 * PKT_INVALID and PKT_NEED_MORE, *in is unchanged. The delimiter packets of protocol version 2 are
 * invalid, since a push has none. */
PktEvent pkt_take(Span *in, Span *payload);

/* Appends one packet to `out`. `payload` has at most PKT_PAYLOAD_MAX bytes. */
void pkt_write(GString *out, Span payload);

/* Appends one packet with a line of text, which is cut to fit. A newline is added. */
void pkt_printf(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends a flush packet, which ends a list of packets. */
void pkt_flush(GString *out);

/* Appends any amount of `data`, as packets on the side band with the number `band`. */
void pkt_write_band(GString *out, char band, Span data);
