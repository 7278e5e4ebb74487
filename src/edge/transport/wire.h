/* One TCP connection, with or without TLS, and its buffers.
 *
 * The socket is registered once, edge-triggered, and the wire remembers whether it can be read and
 * written. Its owner has one handler, which runs whenever anything may have changed and does all
 * that it can. Reading is on demand, so an owner that stops reading holds the peer back. Writes
 * only buffer; wire_flush() sends them, however many TLS records they make, in one system call. */
#pragma once

#include "base/span.h"

#include <event2/event.h>
#include <openssl/ssl.h>

enum {
    WIRE_FULL_BYTES = 64 * 1024
};

typedef struct Wire Wire;
typedef void (*WireHandler)(void *owner);

typedef enum {
    WIRE_FAILED,
    WIRE_WAIT, /* the handler will be called */
    WIRE_EOF,
    WIRE_OK,
} WireResult;

/* Takes `fd`, which is non-blocking and may still be connecting. */
Wire *wire_new(struct event_base *base, int fd);
void wire_free(Wire *wire);

/* Has wire_free() reset the connection instead of closing it. */
void wire_reset(Wire *wire);

/* Also wakes the new owner. */
void wire_set_owner(Wire *wire, WireHandler handler, void *owner);

/* For whoever counts connections, whichever owner frees this one. */
void wire_on_free(Wire *wire, WireHandler handler, void *data);

/* Has the handler called soon, from the event loop. */
void wire_wake(Wire *wire);

/* Replaces the earlier deadline; 0 is none. When it passes, the handler is called. */
void wire_set_deadline(Wire *wire, unsigned seconds);
bool wire_timed_out(const Wire *wire);

/* While the peer has not taken all the output, a deadline is put off, until `seconds` after it was
 * set. A reader that pauses before the last bytes of a response then still gets them. */
void wire_wait_for_reader(Wire *wire, unsigned seconds);

/* Why it failed: fixed text. */
const char *wire_problem(const Wire *wire);

/* Whether connect(2) has finished. */
WireResult wire_connected(Wire *wire);

/* For an owner that is not reading: WIRE_FAILED if the peer has reset the connection, WIRE_EOF if
 * it has closed its half, else WIRE_WAIT. */
WireResult wire_peer_state(const Wire *wire);

/* The first bytes, which stay unread. The handler is called when more come. */
WireResult wire_peek(Wire *wire, char *into, size_t room, size_t *count);

/* Takes `ssl`. Call wire_handshake() until it no longer says to wait. */
void wire_start_tls(Wire *wire, SSL *ssl);
WireResult wire_handshake(Wire *wire);
SSL *wire_tls(const Wire *wire);

/* The reason code of OpenSSL's error, if TLS failed. */
int wire_tls_reason(const Wire *wire);

/* Adds to the input. Spans of earlier input are no longer valid. */
WireResult wire_fill(Wire *wire);
Span wire_input(const Wire *wire);
void wire_consume(Wire *wire, size_t count);

/* A whole message has been read, so the peer is probably quiet: saves the read that would say so.
 * A reset that came with the message then goes unnoticed until the next write, so an owner that
 * waits for more must not call this. */
void wire_assume_drained(Wire *wire);

/* The opposite: the next wire_fill() asks the kernel, whatever the event loop has seen so far. */
void wire_assume_readable(Wire *wire);

/* Small pieces are appended to wire_output(). For large ones, wire_write() saves a copy. Output of
 * any size is taken, so it is up to the owner to stop while wire_is_full(). */
GString *wire_output(Wire *wire);
void wire_write(Wire *wire, Span bytes);
bool wire_is_full(const Wire *wire);
bool wire_has_output(const Wire *wire);

/* WIRE_OK once all is sent. After WIRE_FAILED output is dropped, but input can still be read. */
WireResult wire_flush(Wire *wire);

/* Flushes, and then tells the peer that no more will come. Call it until it no longer says to wait.
 * Without `complete` a TLS peer can tell that it was cut off. */
WireResult wire_shut(Wire *wire, bool complete);
