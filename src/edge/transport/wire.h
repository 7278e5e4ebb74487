/* A wire is one non-blocking TCP connection of the edge, with or without TLS, and its buffers.
 * Every connection, to the sandbox or to a server outside, is a wire. It does not look at the
 * bytes.
 *
 * A wire has one owner at a time, with one handler. The handler is called whenever anything may
 * have changed: the socket is ready, the deadline has passed, or wire_wake() was called. It is not
 * told which, and does all that it can, until a function returns WIRE_WAIT.
 *
 * The socket is registered with the event loop once, edge-triggered, and the wire remembers whether
 * it can be read and written. Reading is on demand: wire_fill(), then wire_input() and
 * wire_consume(). So an owner that stops reading holds the peer back. After a few reads in one call
 * of the handler, a wire says WIRE_WAIT and wakes itself, so that a busy peer cannot starve others.
 * Writes only buffer; wire_flush() sends them, however many TLS records they make, in one system
 * call. OpenSSL reads and writes through the wire, and never touches the socket. */
#pragma once

#include "base/span.h"

#include <event2/event.h>
#include <openssl/ssl.h>

enum {
    WIRE_FULL_BYTES = 64 * 1024 /* unsent output from which wire_is_full() is true */
};

typedef struct Wire Wire;
typedef void (*WireHandler)(void *owner);

typedef enum {
    WIRE_FAILED,
    WIRE_WAIT, /* nothing can be done yet; the handler will be called when that changes */
    WIRE_EOF,  /* the peer has closed its sending half */
    WIRE_OK,
} WireResult;

/* Takes `fd`, which is non-blocking and may still be connecting. */
Wire *wire_new(struct event_base *base, int fd);
void wire_free(Wire *wire);

/* Has wire_free() reset the connection instead of closing it. */
void wire_reset(Wire *wire);

/* Makes `handler`, called with `owner`, the wire's handler, and schedules a call of it. */
void wire_set_owner(Wire *wire, WireHandler handler, void *owner);

/* Has wire_free() call `handler` with `data`, whoever the owner is by then. This is for counting
 * open connections. */
void wire_on_free(Wire *wire, WireHandler handler, void *data);

/* Schedules a call of the handler from the event loop. */
void wire_wake(Wire *wire);

/* Sets the deadline to `seconds` from now, or removes it if `seconds` is 0. When the deadline
 * passes, the handler is called, and wire_timed_out() is true from then on. */
void wire_set_deadline(Wire *wire, unsigned seconds);
bool wire_timed_out(const Wire *wire);

/* From now on, a deadline is put off while the peer has not taken all the output, until at most
 * `seconds` after the deadline was set. A client that pauses before the last bytes of a response
 * then still gets them. */
void wire_wait_for_reader(Wire *wire, unsigned seconds);

/* Why the connection failed or ended, as static text. */
const char *wire_problem(const Wire *wire);

/* The state of connect(2): WIRE_OK, WIRE_WAIT or WIRE_FAILED. */
WireResult wire_connected(Wire *wire);

/* For an owner that is not reading: WIRE_FAILED if the peer has reset the connection, WIRE_EOF if
 * it has closed its half, else WIRE_WAIT. */
WireResult wire_peer_state(const Wire *wire);

/* Copies up to `room` of the first bytes from the socket to `into`, and sets *count. The bytes stay
 * unread. The handler is called when more come. */
WireResult wire_peek(Wire *wire, char *into, size_t room, size_t *count);

/* Switches the wire to TLS, and takes `ssl`. Then call wire_handshake() until it returns something
 * other than WIRE_WAIT. */
void wire_start_tls(Wire *wire, SSL *ssl);
WireResult wire_handshake(Wire *wire);

/* The TLS session, or NULL for a plain connection. */
SSL *wire_tls(const Wire *wire);

/* The reason code of OpenSSL's error if TLS failed, and otherwise 0. */
int wire_tls_reason(const Wire *wire);

/* Reads once more, and adds to the input buffer. Spans from wire_input() become invalid. */
WireResult wire_fill(Wire *wire);

/* The input that has been read and not yet consumed. */
Span wire_input(const Wire *wire);

/* Drops `count` bytes from the front of the input. */
void wire_consume(Wire *wire, size_t count);

/* Call this after reading a whole message, when the peer has probably sent no more. It saves the
 * system call that would return EAGAIN. A reset that came with the message then goes unnoticed
 * until the next write, so an owner that waits for more input must not call this. */
void wire_assume_drained(Wire *wire);

/* Makes the next wire_fill() read from the socket even if the event loop has reported no input. */
void wire_assume_readable(Wire *wire);

/* Two ways to add output. Append small pieces to the buffer that wire_output() returns. For large
 * ones, wire_write() avoids a copy. Any amount is accepted, so the owner must stop while
 * wire_is_full(). */
GString *wire_output(Wire *wire);
void wire_write(Wire *wire, Span bytes);
bool wire_is_full(const Wire *wire);
bool wire_has_output(const Wire *wire);

/* Sends buffered output. Returns WIRE_OK once all of it is sent. After WIRE_FAILED, output is
 * dropped but input can still be read. */
WireResult wire_flush(Wire *wire);

/* Flushes, and then tells the peer that no more will come. Call it until it returns something other
 * than WIRE_WAIT. If `complete` is false, TLS's closing alert is left out, so that the peer can
 * tell that it was cut off. */
WireResult wire_shut(Wire *wire, bool complete);
