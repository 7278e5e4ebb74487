/* A request's body on its way to a back end. No I/O.
 *
 * Usually each piece is passed straight on. The body is in memory in two cases, and is then sent
 * only as fast as the back end takes it:
 *
 * - An interceptor held the whole body before it let the request go.
 * - An HTTP/2 server may still say that it never processed the request (RFC 9113 section 8.7). A
 *   copy is kept until the response begins, so that the request can be sent again. */
#pragma once

#include "edge/proxy.h"
#include "edge/transport/side.h"

enum {
    UPLOAD_COPY_BYTES_MAX = 4 << 20,
    UPLOAD_COPIES_BYTES_MAX = 64 << 20, /* of all requests together */
};

/* Starts zeroed, but for `proxy`. */
typedef struct {
    Proxy *proxy;
    const GString *held; /* borrowed */
    GString *copy;
    size_t sent_bytes; /* of `held` or `copy`, to the present back end */
    const HttpHead *trailers;
    bool keeps_copy;
    bool is_partly_gone; /* some bytes were sent and not kept */
    bool has_ended;
    bool end_is_sent;
} Upload;

/* The whole body is known before the request is sent. `body` is borrowed; NULL is no body. */
void upload_set_whole(Upload *upload, const GString *body);

/* Starts from the first byte, for a new back end. Needs upload_can_restart(). */
void upload_start(Upload *upload, bool keep_copy);
bool upload_can_restart(const Upload *upload);

/* Sends what is in memory until `back` is full. True if nothing is left, so that upload_data() and
 * upload_end() may be called. */
bool upload_catch_up(Upload *upload, Side *back);

void upload_data(Upload *upload, Side *back, Span data);

/* `trailers` must outlive the upload. */
void upload_end(Upload *upload, Side *back, const HttpHead *trailers);

/* The request will not be sent again, so the copy is freed as soon as it has been sent. */
void upload_stop_keeping(Upload *upload);

void upload_clear(Upload *upload);
