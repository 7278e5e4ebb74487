/* What the two HTTP/2 ends have in common: nghttp2 on a wire, and streams that are Sides.
 *
 * nghttp2's callbacks note what came in the stream and mark it; the end's `step` then acts on it.
 * A stream's window is opened again only for bytes that were passed on, which bounds its input and
 * holds back one sender without holding back the others. */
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
    GList in_conn;
    GList in_marked;
    struct Exchange *exchange;

    H2Block block;
    HttpHead head;
    HttpHead trailers;
    GString *input;
    size_t input_consumed;
    int64_t input_total;
    bool has_head; /* the final one, so another block is trailers */
    bool input_ended;
    bool is_wide;

    GString *output;
    size_t output_sent;
    HttpHead output_trailers;
    bool output_ended;

    bool marked;
    bool started; /* by a front end */
    bool relayed; /* all the input has been passed on */
    bool answers_head;
    bool head_is_sent;
    bool on_reused_conn;
    bool closed; /* nghttp2 is done with it, so `step` may free it */
    uint32_t error_code;
    const char *fault; /* why this side ended the stream; NULL if it did not */
} StreamH2;

typedef struct {
    bool is_server;
    const SideOps *ops;
    void (*head)(StreamH2 *stream); /* a block that is not trailers is whole; must not free */
    void (*step)(StreamH2 *stream);
    void (*on_stream_refused)(ConnH2 *conn); /* a server's: a new stream is over the limit */
} RoleH2;

/* The first member of each end. */
struct ConnH2 {
    const RoleH2 *role;
    Proxy *proxy;
    Wire *wire;
    nghttp2_session *session;
    GQueue streams;
    GQueue marked;
    unsigned continuations;
    gint64 credit_us;
    gint64 credited_at_us;
    const char *problem; /* set once the connection is over; its streams are then closed */
    const char *fault;   /* why this side ended the connection; NULL if it did not */
};

/* Takes `wire`. */
void conn_h2_init(ConnH2 *conn, const RoleH2 *role, Proxy *proxy, Wire *wire);

/* Reads, steps and sends all that it can. */
void conn_h2_run(ConnH2 *conn);

/* Says GOAWAY, if the peer is still reading, and closes every stream. */
void conn_h2_close(ConnH2 *conn, uint32_t error_code, const char *problem);

/* Once it has no stream. */
void conn_h2_clear(ConnH2 *conn);

StreamH2 *stream_h2_new(ConnH2 *conn);
void stream_h2_free(StreamH2 *stream);

/* The next piece of input, no larger than what fills a Side; empty if there is none. */
Span stream_h2_next_input(const StreamH2 *stream);

/* So many bytes of input have been passed on or dropped. */
void stream_h2_consume(StreamH2 *stream, size_t len);
void stream_h2_reset(StreamH2 *stream, uint32_t error_code);

/* For SideOps. */
void stream_h2_head(Side *side, const HttpHead *head);
void stream_h2_data(Side *side, Span data);
void stream_h2_end(Side *side, const HttpHead *trailers);
bool stream_h2_is_full(const Side *side);
void stream_h2_resume(Side *side);

/* For conn_h2.c. */
void stream_h2_mark(StreamH2 *stream);
void stream_h2_take_data(StreamH2 *stream, Span data);
void stream_h2_write_data(StreamH2 *stream, size_t len);
