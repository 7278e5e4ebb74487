#include "edge/transport/conn_h2.h"

/* The releases of nghttp2 that distributions ship differ in their guards, so these are our own. */
enum {
    CLIENT_STREAMS_MAX = 512, /* on all connections together */
    CONTINUATIONS_MAX = 8,
    /* A head over its limit is still decoded, to be answered. HPACK can make a small one vast. */
    BLOCK_BYTES_MAX = 4 * HTTP_HEAD_BYTES_MAX,
    UNSENT_FRAMES_MAX = 2000,
    /* A frame that does no work costs this much credit; time and data earn it back. */
    IDLE_FRAME_US = 10 * 1000,
    CREDIT_US_MAX = 500 * IDLE_FRAME_US,
    CONNECTION_WINDOW_BYTES = 1 << 30, /* the streams' windows are what bounds memory */
    FRAME_HEADER_BYTES = 9,
};

static StreamH2 *stream_of(nghttp2_session *session, int32_t id)
{
    return nghttp2_session_get_stream_user_data(session, id);
}

static void earn(ConnH2 *conn, gint64 credit_us)
{
    conn->credit_us = MIN(conn->credit_us + credit_us, CREDIT_US_MAX);
}

static int charge(ConnH2 *conn)
{
    gint64 now_us = g_get_monotonic_time();
    earn(conn, now_us - conn->credited_at_us);
    conn->credited_at_us = now_us;
    conn->credit_us -= IDLE_FRAME_US;
    return conn->role->is_server && conn->credit_us < 0 ? NGHTTP2_ERR_CALLBACK_FAILURE : 0;
}

static int on_frame_start(nghttp2_session *session G_GNUC_UNUSED, const nghttp2_frame_hd *frame,
                          void *data)
{
    ConnH2 *conn = data;
    conn->continuations = frame->type == NGHTTP2_CONTINUATION ? conn->continuations + 1 : 0;
    if (conn->continuations > CONTINUATIONS_MAX)
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    switch (frame->type) {
    case NGHTTP2_HEADERS:
    case NGHTTP2_CONTINUATION:
    case NGHTTP2_WINDOW_UPDATE:
        return 0;
    case NGHTTP2_DATA:
        if (frame->length == 0 && !(frame->flags & NGHTTP2_FLAG_END_STREAM))
            return charge(conn);
        earn(conn, IDLE_FRAME_US);
        return 0;
    default:
        return charge(conn);
    }
}

static int on_block_start(nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
    ConnH2 *conn = data;
    int32_t id = frame->hd.stream_id;
    StreamH2 *stream = stream_of(session, id);
    if (frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST) {
        if (conn->proxy->client_streams >= CLIENT_STREAMS_MAX) {
            nghttp2_submit_rst_stream(session, NGHTTP2_FLAG_NONE, id, NGHTTP2_REFUSED_STREAM);
            conn->role->on_stream_refused(conn);
            return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
        }
        stream = stream_h2_new(conn);
        stream->id = id;
        nghttp2_session_set_stream_user_data(session, id, stream);
    } else if (stream) {
        h2_block_clear(&stream->block);
        http_head_reset(stream->has_head ? &stream->trailers : &stream->head);
    }
    return 0;
}

static int on_field(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                    size_t name_len, const uint8_t *value, size_t value_len,
                    uint8_t flags G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    StreamH2 *stream = stream_of(session, frame->hd.stream_id);
    if (!stream)
        return 0;
    h2_block_add(&stream->block, stream->has_head ? &stream->trailers : &stream->head,
                 (Span){(const char *)name, name_len}, (Span){(const char *)value, value_len});
    return stream->block.bytes > BLOCK_BYTES_MAX ? NGHTTP2_ERR_CALLBACK_FAILURE : 0;
}

static int on_data(nghttp2_session *session, uint8_t flags G_GNUC_UNUSED, int32_t id,
                   const uint8_t *bytes, size_t len, void *data G_GNUC_UNUSED)
{
    nghttp2_session_consume_connection(session, len);
    StreamH2 *stream = stream_of(session, id);
    if (stream)
        stream_h2_take_data(stream, (Span){(const char *)bytes, len});
    return 0;
}

/* If the last frame of a stream is the client's own, curl 7.88 does not see that the stream has
 * closed until another frame comes. Servers that reset a stream after an early answer send one. */
static void wake_client_if_answered(const ConnH2 *conn, int32_t id)
{
    if (conn->role->is_server && nghttp2_session_get_stream_local_close(conn->session, id) == 1)
        nghttp2_submit_ping(conn->session, NGHTTP2_FLAG_NONE, NULL);
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
    ConnH2 *conn = data;
    bool is_block = frame->hd.type == NGHTTP2_HEADERS;
    StreamH2 *stream = stream_of(session, frame->hd.stream_id);
    if (!stream || (!is_block && frame->hd.type != NGHTTP2_DATA))
        return 0;
    stream_h2_mark(stream);
    if (is_block && stream->has_head && !h2_block_to_trailers(&stream->block, &stream->trailers)) {
        stream_h2_reset(stream, NGHTTP2_PROTOCOL_ERROR);
        return 0;
    }
    stream->input_ended = frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
    if (stream->input_ended)
        wake_client_if_answered(conn, stream->id);
    if (is_block && !stream->has_head)
        conn->role->head(stream);
    return 0;
}

static void set_fault_on_open_streams(ConnH2 *conn, const char *fault)
{
    conn->fault = fault;
    for (GList *at = conn->streams.head; at; at = at->next) {
        StreamH2 *stream = at->data;
        if (!stream->closed && !stream->fault)
            stream->fault = fault;
    }
}

static int on_frame_sent(nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
    ConnH2 *conn = data;
    /* nghttp2 answers bad frames by itself. The ends' own resets have been accounted for. */
    const char *bad_frame = conn->role->is_server ? "the client broke the rules of HTTP/2"
                                                  : "the server broke the rules of HTTP/2";
    StreamH2 *stream = stream_of(session, frame->hd.stream_id);
    if (frame->hd.type == NGHTTP2_GOAWAY)
        set_fault_on_open_streams(conn, bad_frame);
    if (stream && frame->hd.type == NGHTTP2_RST_STREAM)
        stream->fault = bad_frame;
    if (stream && frame->hd.type == NGHTTP2_HEADERS)
        stream->head_is_sent = true;
    if (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA)
        earn(conn, IDLE_FRAME_US);
    /* A client can have its streams reset for it, by sending bad ones. */
    return frame->hd.type == NGHTTP2_RST_STREAM ? charge(conn) : 0;
}

static int write_data(nghttp2_session *session G_GNUC_UNUSED, nghttp2_frame *frame G_GNUC_UNUSED,
                      const uint8_t *header, size_t len, nghttp2_data_source *source, void *data)
{
    ConnH2 *conn = data;
    if (wire_is_full(conn->wire))
        return NGHTTP2_ERR_WOULDBLOCK;
    g_string_append_len(wire_output(conn->wire), (const char *)header, FRAME_HEADER_BYTES);
    stream_h2_write_data(source->ptr, len);
    return 0;
}

static int on_stream_closed(nghttp2_session *session, int32_t id, uint32_t error_code,
                            void *data G_GNUC_UNUSED)
{
    StreamH2 *stream = stream_of(session, id);
    if (stream) {
        stream->closed = true;
        stream->error_code = error_code;
        stream_h2_mark(stream);
    }
    return 0;
}

static int start_session(ConnH2 *conn)
{
    nghttp2_session_callbacks *callbacks;
    nghttp2_option *options;
    if (nghttp2_session_callbacks_new(&callbacks) < 0 || nghttp2_option_new(&options) < 0)
        return NGHTTP2_ERR_NOMEM;
    nghttp2_session_callbacks_set_on_begin_frame_callback(callbacks, on_frame_start);
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_block_start);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_field);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
    nghttp2_session_callbacks_set_send_data_callback(callbacks, write_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_closed);
    nghttp2_option_set_no_auto_window_update(options, 1);
    nghttp2_option_set_no_closed_streams(options, 1);
    nghttp2_option_set_max_send_header_block_length(options, BLOCK_BYTES_MAX);
    /* One stream until the server gives its limit: a refused request may not be repeatable. */
    nghttp2_option_set_peer_max_concurrent_streams(options, 1);
    int result = conn->role->is_server
                     ? nghttp2_session_server_new2(&conn->session, callbacks, conn, options)
                     : nghttp2_session_client_new2(&conn->session, callbacks, conn, options);
    nghttp2_option_del(options);
    nghttp2_session_callbacks_del(callbacks);
    return result;
}

void conn_h2_init(ConnH2 *conn, const RoleH2 *role, Proxy *proxy, Wire *wire)
{
    *conn = (ConnH2){.role = role,
                     .proxy = proxy,
                     .wire = wire,
                     .credit_us = CREDIT_US_MAX,
                     .credited_at_us = g_get_monotonic_time()};
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, H2_STREAMS_MAX},
        {NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
    };
    if (start_session(conn) < 0 ||
        nghttp2_submit_settings(conn->session, 0, settings, role->is_server ? 1 : 2) < 0 ||
        nghttp2_session_set_local_window_size(conn->session, 0, 0, CONNECTION_WINDOW_BYTES) < 0)
        g_error("out of memory");
}

void conn_h2_clear(ConnH2 *conn)
{
    nghttp2_session_del(conn->session);
    wire_shut(conn->wire, true);
    wire_free(conn->wire);
}

/* Written by hand, since nghttp2 must not be used after it has failed. */
static void write_goaway(ConnH2 *conn, uint32_t error_code)
{
    uint32_t payload[] = {g_htonl((uint32_t)nghttp2_session_get_last_proc_stream_id(conn->session)),
                          g_htonl(error_code)};
    const char header[FRAME_HEADER_BYTES] = {0, 0, sizeof payload, NGHTTP2_GOAWAY};
    wire_write(conn->wire, (Span){header, sizeof header});
    wire_write(conn->wire, (Span){(const char *)payload, sizeof payload});
}

static void end_streams(ConnH2 *conn, const char *problem)
{
    conn->problem = problem;
    if (wire_tls_reason(conn->wire))
        set_fault_on_open_streams(conn, problem);
    for (GList *at = conn->streams.head; at; at = at->next) {
        ((StreamH2 *)at->data)->closed = true;
        stream_h2_mark(at->data);
    }
}

void conn_h2_close(ConnH2 *conn, uint32_t error_code, const char *problem)
{
    if (conn->problem)
        return;
    write_goaway(conn, error_code);
    set_fault_on_open_streams(conn, problem);
    end_streams(conn, problem);
}

static void step_marked(ConnH2 *conn)
{
    for (GList *at; (at = g_queue_pop_head_link(&conn->marked));) {
        StreamH2 *stream = at->data;
        stream->marked = false;
        conn->role->step(stream);
    }
}

/* True if it stopped only because the wire was full. */
static bool write_frames(ConnH2 *conn)
{
    while (!conn->problem && !wire_is_full(conn->wire)) {
        const uint8_t *bytes;
        ssize_t len = nghttp2_session_mem_send(conn->session, &bytes);
        if (len < 0)
            conn_h2_close(conn, NGHTTP2_ENHANCE_YOUR_CALM, "too many streams were reset");
        if (len <= 0)
            break;
        wire_write(conn->wire, (Span){(const char *)bytes, (size_t)len});
    }
    return !conn->problem && wire_is_full(conn->wire);
}

static bool awaits_input(const ConnH2 *conn)
{
    for (const GList *at = conn->streams.head; at; at = at->next) {
        const StreamH2 *stream = at->data;
        if (!stream->input_ended && !stream->closed)
            return true;
    }
    return false;
}

static bool read_frames(ConnH2 *conn)
{
    WireResult result = wire_input(conn->wire).len > 0 ? WIRE_OK : wire_fill(conn->wire);
    if (result != WIRE_OK) {
        if (result != WIRE_WAIT)
            end_streams(conn, wire_problem(conn->wire));
        return false;
    }
    Span in = wire_input(conn->wire);
    ssize_t taken = nghttp2_session_mem_recv(conn->session, (const uint8_t *)in.data, in.len);
    wire_consume(conn->wire, in.len);
    if (!awaits_input(conn))
        wire_assume_drained(conn->wire);
    if (taken == NGHTTP2_ERR_BAD_CLIENT_MAGIC)
        end_streams(conn, "the peer does not speak HTTP/2");
    else if (taken < 0 ||
             nghttp2_session_get_outbound_queue_size(conn->session) > UNSENT_FRAMES_MAX)
        conn_h2_close(conn, NGHTTP2_ENHANCE_YOUR_CALM,
                      "the peer sent HTTP/2 frames that were too many, too large or invalid");
    return true;
}

void conn_h2_run(ConnH2 *conn)
{
    /* Our SETTINGS must be the first frame, even before a GOAWAY. */
    write_frames(conn);
    do
        step_marked(conn);
    while (!conn->problem && read_frames(conn));

    bool has_more = write_frames(conn);
    WireResult sent = wire_flush(conn->wire);
    if (!conn->problem && sent == WIRE_FAILED && conn->role->is_server)
        end_streams(conn, wire_problem(conn->wire));
    if (!conn->problem && sent == WIRE_OK && !nghttp2_session_want_read(conn->session) &&
        !nghttp2_session_want_write(conn->session))
        end_streams(conn, "the HTTP/2 connection was ended");
    /* A step may have made frames, such as a window update. */
    bool stepped = conn->marked.length > 0;
    step_marked(conn);
    if (!conn->problem && !wire_is_full(conn->wire) &&
        (has_more || (stepped && nghttp2_session_want_write(conn->session))))
        wire_wake(conn->wire);
}
