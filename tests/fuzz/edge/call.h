/* One request and its response, as the script planned them and as the two ends saw them. The checks
 * of what arrives are here, apart from any version of HTTP. */
#pragma once

#include "base/span.h"

#define SECRET "sk-Real0Secret1Value2That3Stays4Out"
#define PLACEHOLDER "sk-Made5Up6Stand7In8For9The0Sandbox"

/* Where a client connects. */
typedef enum {
    SITE_OPEN,
    SITE_BROKERED,
    SITE_PLAIN,  /* without TLS */
    SITE_ASKING, /* each request waits for an approval */
    SITE_TUNNEL, /* the edge passes TLS on unread */
    SITE_BLOCKED,
    SITES,
} Site;

const char *site_host(Site site);

typedef struct {
    Span sent;
    Span expected; /* the same, but for a secret that the edge must replace */
    bool has_length;
    bool has_trailers;
    size_t piece_bytes;
    size_t allowance; /* how much the script lets out. The end of the body counts as a byte */
} Body;

typedef enum {
    ANSWER_AFTERWARDS,
    ANSWER_MEANWHILE, /* begins at the request's head, and ends after the request */
    ANSWER_EARLY,     /* whether or not the request has ended */
} Timing;

typedef struct {
    unsigned id; /* its path is /ID */
    Site site;
    const char *method;
    Body request;
    Body response;
    GBytes *compressed; /* what `response.sent` borrows, if it is in gzip */
    Timing timing;
    bool has_interim;
    bool is_websocket; /* each body is one message, in fragments */
    bool is_old;       /* the client speaks HTTP/1.0 */
    bool server_closes;
    bool server_stops_reading; /* once it has answered */
    bool ends_by_close;        /* the server, in HTTP/1.1, gives its response no framing */

    bool is_approved;
    bool is_excused;    /* something happened that may make it fail */
    bool is_disturbed;  /* the same, even if only after its response */
    bool is_abandoned;  /* its client left or misbehaved, so the edge owes it nothing */
    bool may_end_short; /* the server closed a response that has no framing in HTTP */
    unsigned times_processed;
    size_t response_bytes_received;
    bool is_answered;
    bool has_failed;
    bool is_logged;
    bool may_be_logged_by_host;
    char *logged_failure; /* the edge's message, or NULL */
} Call;

/* Cuts a body of `size` from a fixed text that has the secret in it here and there. */
Body body_new(size_t size, unsigned seed, bool is_scrubbed);
void call_compress_response(Call *call);
void call_free(Call *call);

static inline bool call_is_over(const Call *call)
{
    return call->is_answered || call->has_failed;
}

/* Something has happened that may make it fail. That is no excuse for an earlier failure. */
static inline void call_excuse(Call *call)
{
    call->is_excused |= !call_is_over(call);
    call->is_disturbed = true;
}

/* Once all has been let out, and nothing moves any more. */
void call_check_outcome(const Call *call);

/* A call as one end sees it, on one connection. A server has a new one for each attempt. */
typedef struct {
    Call *call;
    bool is_server;
    bool is_h2;
    int32_t id; /* in HTTP/2, as is the next */
    unsigned status;
    size_t sent_bytes;
    size_t received_bytes;
    size_t unacknowledged_bytes; /* of HTTP/2's window */
    bool head_is_sent;
    bool interim_is_sent;
    bool end_is_sent;
    bool has_head;
    bool has_credential;
    bool has_trailers;
    bool has_ended;
    bool is_refusal; /* the response is the edge's own */
    bool is_closed;
} Stream;

const Body *stream_body(const Stream *stream);
bool stream_may_send_head(const Stream *stream);
bool stream_has_body(const Stream *stream);
bool stream_may_end(const Stream *stream);

/* The next piece to send, which then counts as sent. Empty if there is none for now. */
Span stream_next_piece(Stream *stream, size_t room);

/* Names and values in turn, without those that differ between the versions of HTTP. */
GPtrArray *stream_fields(const Stream *stream);

/* Each aborts if what has come is not what was sent. */
void stream_take_field(Stream *stream, Span name, Span value);
void stream_take_head(Stream *stream, unsigned status);
void stream_take_data(Stream *stream, Span data);
void stream_take_end(Stream *stream);

/* Nothing more will come. */
void stream_close(Stream *stream);
