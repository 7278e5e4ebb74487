#include "call.h"

#include "edge/back/upload.h"

#include <zlib.h>

enum {
    TEXT_BYTES = UPLOAD_COPY_BYTES_MAX + 128 * 1024,
    SECRET_STRIDE = 1021,
    SECRET_BYTES = sizeof SECRET - 1,
    /* What the sockets, the peers and the edge may hold between them, and HTTP/2's wide window. */
    IN_FLIGHT_BYTES_MAX = 1280 * 1024,
    WIDE_WINDOW_BYTES = 2048 * 1024,
};

#define REQUIRE(call, condition) require(call, condition, #condition)

static void require(const Call *call, bool holds, const char *condition)
{
    if (holds)
        return;
    g_printerr("call %u, %s%s to %s, with %zu bytes up and %zu of %zu down; logged: %s\n"
               "expected %s\n",
               call->id, call->method, call->is_websocket ? " for a WebSocket" : "",
               site_host(call->site), call->request.sent.len, call->response_bytes_received,
               call->response.expected.len, call->logged_failure ?: "no failure", condition);
    abort();
}

const char *site_host(Site site)
{
    static const char *const hosts[SITES] = {"open.test",   "brokered.test", "plain.test",
                                             "asking.test", "tunnel.test",   "blocked.test"};
    return hosts[site];
}

/* Halfway between two secrets stands the start of one, which the edge has to hold back. */
static char *text_new(const char *secret)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    char *text = g_malloc(TEXT_BYTES + SECRET_STRIDE);
    for (size_t at = 0; at < TEXT_BYTES; at++)
        text[at] = (char)g_rand_int_range(random, '!', '1');
    for (size_t at = 0; at < TEXT_BYTES; at += SECRET_STRIDE) {
        memcpy(text + at, secret, SECRET_BYTES);
        memcpy(text + at + SECRET_STRIDE / 2, SECRET, at % SECRET_BYTES);
    }
    return text;
}

static bool splits_secret(size_t at)
{
    return at % SECRET_STRIDE > 0 && at % SECRET_STRIDE < SECRET_BYTES;
}

Body body_new(size_t size, unsigned seed, bool is_scrubbed)
{
    static char *text, *scrubbed;
    text = text ?: text_new(SECRET);
    scrubbed = scrubbed ?: text_new(PLACEHOLDER);
    size_t start = seed * 251 % (64 * 1024);
    while (splits_secret(start) || splits_secret(start + size))
        start++;
    g_assert(start + size <= TEXT_BYTES);
    return (Body){{text + start, size}, {(is_scrubbed ? scrubbed : text) + start, size}};
}

void call_compress_response(Call *call)
{
    Span plain = call->response.sent;
    z_stream zlib = {.next_in = (Bytef *)plain.data, .avail_in = (uInt)plain.len};
    g_assert(deflateInit2(&zlib, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY) == Z_OK);
    zlib.avail_out = (uInt)deflateBound(&zlib, plain.len);
    char *packed = g_malloc(zlib.avail_out);
    zlib.next_out = (Bytef *)packed;
    g_assert(deflate(&zlib, Z_FINISH) == Z_STREAM_END);
    call->compressed = g_bytes_new_take(packed, zlib.total_out);
    call->response.sent = (Span){packed, zlib.total_out};
    deflateEnd(&zlib);
}

void call_free(Call *call)
{
    g_clear_pointer(&call->compressed, g_bytes_unref);
    g_free(call->logged_failure);
    g_free(call);
}

void call_check_outcome(const Call *call)
{
    if (call->is_abandoned)
        return;
    REQUIRE(call, call_is_over(call));
    REQUIRE(call, call->is_answered || call->is_excused);
    if (call->site == SITE_TUNNEL)
        return;
    if (!call->is_answered) {
        REQUIRE(call, call->logged_failure || call->may_be_logged_by_host || !call->is_logged ||
                          call->may_end_short);
        return;
    }
    REQUIRE(call, call->is_logged);
    REQUIRE(call, !call->logged_failure || call->is_disturbed);
}

const Body *stream_body(const Stream *stream)
{
    return stream->is_server ? &stream->call->response : &stream->call->request;
}

static const Body *incoming_body(const Stream *stream)
{
    return stream->is_server ? &stream->call->request : &stream->call->response;
}

static bool is_head_request(const Call *call)
{
    return g_str_equal(call->method, "HEAD");
}

bool stream_may_send_head(const Stream *stream)
{
    const Call *call = stream->call;
    return !stream->head_is_sent &&
           (!stream->is_server || (stream->has_head && call->response.allowance > 0 &&
                                   (call->timing != ANSWER_AFTERWARDS || stream->has_ended)));
}

bool stream_has_body(const Stream *stream)
{
    const Body *body = stream_body(stream);
    return !is_head_request(stream->call) && (body->sent.len > 0 || !body->has_length);
}

bool stream_may_end(const Stream *stream)
{
    const Body *body = stream_body(stream);
    return stream->sent_bytes == body->sent.len && body->allowance > body->sent.len &&
           (!stream->is_server || stream->call->timing == ANSWER_EARLY || stream->has_ended);
}

/* The edge must hold a server back, rather than keep what a slow client has not read. */
static void check_backlog(const Stream *stream)
{
    const Call *call = stream->call;
    size_t limit = IN_FLIGHT_BYTES_MAX + (stream->is_h2 ? WIDE_WINDOW_BYTES : 0);
    if (stream->is_server && !call->is_excused && !call->is_abandoned)
        REQUIRE(call, stream->sent_bytes <= call->response_bytes_received + limit);
}

Span stream_next_piece(Stream *stream, size_t room)
{
    const Body *body = stream_body(stream);
    size_t allowed = MIN(body->sent.len, body->allowance) - stream->sent_bytes;
    Span piece = {body->sent.data + stream->sent_bytes, MIN(allowed, MIN(room, body->piece_bytes))};
    stream->sent_bytes += piece.len;
    check_backlog(stream);
    return piece;
}

static void add_field(GPtrArray *fields, const char *name, const char *value)
{
    g_ptr_array_add(fields, g_strdup(name));
    g_ptr_array_add(fields, g_strdup(value));
}

GPtrArray *stream_fields(const Stream *stream)
{
    const Call *call = stream->call;
    const Body *body = stream_body(stream);
    GPtrArray *fields = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *id = g_strdup_printf("%u", call->id);
    g_autofree char *length = g_strdup_printf("%zu", body->sent.len);
    add_field(fields, "x-call", id);
    if (stream->is_server)
        add_field(fields, "x-echo", SECRET);
    else
        add_field(fields, "authorization", PLACEHOLDER);
    if (body->has_length && (stream->is_server || body->sent.len > 0))
        add_field(fields, "content-length", length);
    if (stream->is_server && call->compressed)
        add_field(fields, "content-encoding", "gzip");
    if (!stream->is_server && call->has_interim && stream_has_body(stream) && !call->is_websocket)
        add_field(fields, "expect", "100-continue");
    return fields;
}

void stream_take_field(Stream *stream, Span name, Span value)
{
    const Call *call = stream->call;
    bool is_brokered = call->site == SITE_BROKERED;
    g_autofree char *id = g_strdup_printf("%u", call->id);
    if (span_is_caseless(name, "x-call"))
        REQUIRE(call, span_is(value, id));
    if (span_is_caseless(name, "authorization") || span_is_caseless(name, "x-echo")) {
        REQUIRE(call, span_is(value, stream->is_server == is_brokered ? SECRET : PLACEHOLDER));
        stream->has_credential = true;
    }
    stream->has_trailers |= span_is_caseless(name, "x-trailer");
    stream->is_refusal |= span_is_caseless(name, "postern-reason");
}

static void trace(const Stream *stream, const char *what)
{
    g_debug("    call %u: the %s has %s, having sent %zu bytes and read %zu", stream->call->id,
            stream->is_server ? "server" : "client", what, stream->sent_bytes,
            stream->received_bytes);
}

void stream_take_head(Stream *stream, unsigned status)
{
    Call *call = stream->call;
    trace(stream, stream->is_refusal ? "a refusal" : "the head");
    stream->has_head = true;
    REQUIRE(call, stream->has_credential || stream->is_refusal);
    if (!stream->is_server) {
        REQUIRE(call, stream->is_refusal || status == (call->is_websocket ? 101 : 200));
        return;
    }
    call->times_processed++;
    REQUIRE(call, call->times_processed == 1 || !g_str_equal(call->method, "POST"));
    REQUIRE(call, call->site != SITE_BLOCKED && (call->site != SITE_ASKING || call->is_approved));
}

void stream_take_data(Stream *stream, Span data)
{
    if (stream->is_refusal)
        return;
    Span rest = span_skip(incoming_body(stream)->expected, stream->received_bytes);
    REQUIRE(stream->call, data.len <= rest.len && span_same(data, (Span){rest.data, data.len}));
    stream->received_bytes += data.len;
    if (!stream->is_server)
        stream->call->response_bytes_received = stream->received_bytes;
}

/* HTTP/1.0 has no trailers, and a request that waits for an approval goes without its own. */
static bool loses_trailers(const Stream *stream)
{
    const Call *call = stream->call;
    return stream->is_server ? call->site == SITE_ASKING
                             : call->is_old || call->ends_by_close || is_head_request(call);
}

void stream_take_end(Stream *stream)
{
    Call *call = stream->call;
    const Body *body = incoming_body(stream);
    trace(stream, "the end");
    stream->has_ended = true;
    if (stream->is_refusal) {
        call->has_failed = true;
        return;
    }
    if (stream->is_server || !(is_head_request(call) || call->may_end_short))
        REQUIRE(call, stream->received_bytes == body->expected.len);
    if (!loses_trailers(stream))
        REQUIRE(call, stream->has_trailers == body->has_trailers);
    call->is_answered |= !stream->is_server;
}

void stream_close(Stream *stream)
{
    if (!stream->is_closed)
        trace(stream, "closed");
    stream->is_closed = true;
    stream->call->has_failed |= !stream->is_server && !stream->has_ended;
}
