/* Parses and writes WebSocket frames (RFC 6455 section 5), with no extensions, so that the edge can
 * count and search the messages that it passes on. Input is untrusted. No I/O. A message of any
 * size passes in pieces; only a control frame is kept until it is whole. */
#pragma once

#include "base/span.h"

#include <stdint.h>

enum {
    WS_HEADER_BYTES_MAX = 14,
    WS_CONTROL_BYTES_MAX = 125,
    WS_POLICY_VIOLATION = 1008,
};

typedef enum {
    WS_CONTINUATION = 0,
    WS_TEXT = 1,
    WS_BINARY = 2,
    WS_CLOSE = 8,
    WS_PING = 9,
    WS_PONG = 10,
} WsOpcode;

typedef enum {
    WS_INVALID, /* see `problem`; the parser must not be used again */
    WS_NEED_MORE,
    WS_DATA,    /* a piece of a text or binary message */
    WS_CONTROL, /* a whole Close, Ping or Pong frame */
} WsEvent;

/* The parser for one direction of a WebSocket. Starts zeroed, except for `from_client`. */
typedef struct {
    bool from_client;
    unsigned char held[WS_HEADER_BYTES_MAX + WS_CONTROL_BYTES_MAX];
    size_t held_len;
    uint64_t remaining; /* of a data frame's payload */
    bool final;
    WsOpcode message;    /* the type of the message under way; WS_CONTINUATION if there is none */
    const char *problem; /* why the input is invalid, as static text */
} WsParser;

/* A part of one frame, valid until the next ws_take(). Writing out `header` and then `payload` of
 * every piece reproduces the input. */
typedef struct {
    Span header;  /* empty, except on a frame's first piece */
    Span payload; /* may be empty; a client's is still masked */
    WsOpcode opcode;
    bool begins; /* the piece is the first of its message, however that is fragmented */
    bool ends;   /* the piece is the last of its message */
} WsPiece;

/* Takes the next piece off the front of *in. After WS_NEED_MORE, *in is empty. */
WsEvent ws_take(WsParser *parser, Span *in, WsPiece *piece);

/* Appends an unmasked frame, as a server sends it. `final` says that it ends its message. */
void ws_write_frame(GString *out, WsOpcode opcode, bool final, Span payload);

/* Appends a server's Close frame. `reason` is ASCII, and is cut to fit. */
void ws_write_close(GString *out, uint16_t code, const char *reason);
