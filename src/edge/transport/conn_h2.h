/* An HTTP/2 connection of the edge: an nghttp2 session on a socket (wire.h), with a StreamH2 for
 * each request. The front end, which faces the sandbox, and the back end, which faces an upstream
 * server, are both built on it, and each supplies a RoleH2. The peer is untrusted.
 *
 * The end calls conn_h2_run() whenever its socket may have changed. That feeds input to nghttp2,
 * whose callbacks store what came in its stream and mark the stream. Once nghttp2 has returned, the
 * role's `step` is called for each marked stream. So only `step` passes body data on or frees a
 * stream, and never while nghttp2 is running. Output is buffered in each stream, and framed when
 * the peer's window and the socket have room.
 *
 * A stream's window is opened again only for bytes that were passed on, which bounds its input and
 * holds back one sender without holding back the others. Against floods, each frame that does no
 * work, such as PING or RST_STREAM, costs credit. Time and useful frames earn credit back, and a
 * client that runs out is disconnected. */
#pragma once

#include "edge/proxy.h"
#include "edge/transport/side.h"
#include "edge/transport/wire.h"
#include "http/h2_head.h"

#include <nghttp2/nghttp2.h>

enum {
    H2_STREAMS_MAX = 100 /* on one connection */
};

typedef struct ConnH2 ConnH2;

typedef struct {
    Side side;
    ConnH2 *conn;
    int32_t id;
    GList in_conn;             /* its place in conn->streams */
    GList in_marked;           /* its place in conn->marked */
    struct Exchange *exchange; /* set by the end; NULL if the stream serves none */

    /* What is received. */
    H2Block block;
    HttpHead head;
    HttpHead trailers;
    GString *input;
    size_t input_consumed;
    int64_t input_total;
    bool has_head; /* the final head has come, so another header block is trailers */
    bool input_ended;
    bool is_wide; /* the stream's receive window has been enlarged */

    /* What is to be sent. */
    GString *output;
    size_t output_sent;
    HttpHead output_trailers;
    bool output_ended;

    bool marked;       /* `step` is due to be called */
    bool started;      /* the front end has begun to serve the request */
    bool relayed;      /* the front end has no more of the request to pass on */
    bool answers_head; /* the request's method was HEAD */
    bool head_is_sent;
    bool on_reused_conn;
    bool closed; /* nghttp2 is done with the stream, so `step` may free it */
    uint32_t error_code;
    const char *fault; /* why the edge ended the stream; NULL if it did not */
} StreamH2;

/* What differs between the front end, which is an HTTP/2 server, and the back end, a client. */
typedef struct {
    bool is_server;
    const SideOps *ops; /* for each stream */
    /* Called when a header block other than trailers is whole. It must not free the stream. */
    void (*head)(StreamH2 *stream);
    /* Does whatever a marked stream allows, and frees it if it is closed. */
    void (*step)(StreamH2 *stream);
    /* For a server only: a new stream was refused, because too many are open in the whole edge. */
    void (*on_stream_refused)(ConnH2 *conn);
} RoleH2;

/* The first member of each end's own struct. */
struct ConnH2 {
    const RoleH2 *role;
    Proxy *proxy;
    Wire *wire;
    nghttp2_session *session;
    GQueue streams;
    GQueue marked;
    unsigned continuations; /* CONTINUATION frames in a row */
    gint64 credit_us;       /* what is left for frames that do no work */
    gint64 credited_at_us;
    const char *problem; /* set once the connection is over; its streams are then closed */
    const char *fault;   /* why the edge ended the connection; NULL if it did not */
};

/* Takes `wire`. */
void conn_h2_init(ConnH2 *conn, const RoleH2 *role, Proxy *proxy, Wire *wire);

/* Reads frames, steps the marked streams, and sends output, as far as is possible without blocking.
 * If conn->problem is set afterwards, the connection is over. */
void conn_h2_run(ConnH2 *conn);

/* Sends GOAWAY with the HTTP/2 `error_code`, if the peer is still reading, and closes every stream.
 * `problem` is static text that says why. */
void conn_h2_close(ConnH2 *conn, uint32_t error_code, const char *problem);

/* Closes the socket and frees the session. Every stream must have been freed. */
void conn_h2_clear(ConnH2 *conn);

StreamH2 *stream_h2_new(ConnH2 *conn);
void stream_h2_free(StreamH2 *stream);

/* The next piece of the received body, of at most WIRE_FULL_BYTES; empty if there is none. */
Span stream_h2_next_input(const StreamH2 *stream);

/* Drops `len` bytes of the received body, and lets the peer send that many more. */
void stream_h2_consume(StreamH2 *stream, size_t len);

/* Sends RST_STREAM with the HTTP/2 `error_code`. */
void stream_h2_reset(StreamH2 *stream, uint32_t error_code);

/* The members of SideOps (side.h) that both ends share. */
void stream_h2_head(Side *side, const HttpHead *head);
void stream_h2_data(Side *side, Span data);
void stream_h2_end(Side *side, const HttpHead *trailers);
bool stream_h2_is_full(const Side *side);
void stream_h2_resume(Side *side);

/* Only for conn_h2.c. They queue the stream for `step`, store received body data, and move `len`
 * bytes of the stream's output to the socket's buffer. */
void stream_h2_mark(StreamH2 *stream);
void stream_h2_take_data(StreamH2 *stream, Span data);
void stream_h2_write_data(StreamH2 *stream, size_t len);
