/* Passes the body of a request to the back end, which writes it to the upstream server. Each
 * exchange (edge/exchange.h) has one Upload. No I/O.
 *
 * Usually each piece is passed straight on. The body is in memory in two cases, and is then sent
 * only as fast as the back end takes it:
 *
 * - An interceptor held the whole body, to judge it, before it let the request go.
 * - An HTTP/2 server may still say that it never processed the request (RFC 9113 section 8.7). A
 *   copy is kept until the response begins, so that the request can be sent again. */
#pragma once

#include "edge/proxy.h"
#include "edge/transport/side.h"

enum {
    UPLOAD_COPY_BYTES_MAX = 4 << 20,    /* no copy is kept of a larger body */
    UPLOAD_COPIES_BYTES_MAX = 64 << 20, /* of all requests together */
};

/* Starts zeroed, except for `proxy`. */
typedef struct {
    Proxy *proxy;
    const GString *held; /* the whole body, borrowed from an interceptor; or NULL */
    GString *copy;       /* what has been passed on so far, if it is being kept; or NULL */
    size_t sent_bytes;   /* how much of `held` or `copy` the present back end has been given */
    const HttpHead *trailers;
    bool keeps_copy;
    bool is_partly_gone; /* some bytes were sent and not kept */
    bool has_ended;
    bool end_is_sent;
} Upload;

/* Supplies the whole body before the request is sent. `body` is borrowed. NULL means that the
 * request has no body. */
void upload_set_whole(Upload *upload, const GString *body);

/* Goes back to the first byte, for a new back end. upload_can_restart() must be true. With
 * `keep_copy`, the pieces that follow are copied as well as sent. */
void upload_start(Upload *upload, bool keep_copy);

/* Whether every byte that has been sent so far is still in memory. */
bool upload_can_restart(const Upload *upload);

/* Sends what is in memory until `back` is full. True if nothing is left, so that upload_data() and
 * upload_end() may be called. */
bool upload_catch_up(Upload *upload, Side *back);

/* Sends the next piece of the body to `back`. */
void upload_data(Upload *upload, Side *back, Span data);

/* Ends the body. `trailers` must outlive the upload. */
void upload_end(Upload *upload, Side *back, const HttpHead *trailers);

/* Says that the request will not be sent again, so the copy can be freed once it has been sent. */
void upload_stop_keeping(Upload *upload);

void upload_clear(Upload *upload);
