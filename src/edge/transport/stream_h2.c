/* The streams of an HTTP/2 connection, declared in conn_h2.h: their input and output buffers, their
 * flow control, and the SideOps functions that write a message to one. */
#include "edge/decide/broker.h"
#include "edge/transport/conn_h2.h"

enum {
    /* The initial window of 64 KiB slows a download from a distant server, so it is widened. Only a
     * few are, since each may fill with buffered data.
     */
    WIDE_WINDOW_BYTES = 2 * 1024 * 1024,
    WIDE_STREAMS_MAX = 16,
    WIDEN_FROM_BYTES = 16 * 1024,
};

StreamH2 *stream_h2_new(ConnH2 *conn)
{
    StreamH2 *stream = g_new(StreamH2, 1);
    *stream = (StreamH2){.side = {conn->role->ops},
                         .conn = conn,
                         .in_conn = {.data = stream},
                         .in_marked = {.data = stream},
                         .input = g_string_new(NULL),
                         .output = g_string_new(NULL)};
    http_head_init(&stream->head);
    http_head_init(&stream->trailers);
    http_head_init(&stream->output_trailers);
    g_queue_push_tail_link(&conn->streams, &stream->in_conn);
    conn->proxy->client_streams += conn->role->is_server;
    return stream;
}

void stream_h2_free(StreamH2 *stream)
{
    ConnH2 *conn = stream->conn;
    conn->proxy->client_streams -= conn->role->is_server;
    conn->proxy->wide_streams -= stream->is_wide;
    g_queue_unlink(&conn->streams, &stream->in_conn);
    if (stream->marked)
        g_queue_unlink(&conn->marked, &stream->in_marked);
    h2_block_clear(&stream->block);
    http_head_clear(&stream->head);
    http_head_clear(&stream->trailers);
    http_head_clear(&stream->output_trailers);
    g_string_free(stream->input, TRUE);
    g_string_free(stream->output, TRUE);
    g_free(stream);
}

void stream_h2_mark(StreamH2 *stream)
{
    if (!stream->marked)
        g_queue_push_tail_link(&stream->conn->marked, &stream->in_marked);
    stream->marked = true;
}

void stream_h2_resume(Side *side)
{
    StreamH2 *stream = (StreamH2 *)side;
    stream_h2_mark(stream);
    wire_wake(stream->conn->wire);
}

void stream_h2_take_data(StreamH2 *stream, Span data)
{
    /* Only once half is consumed, so that no byte is moved more than once on average. */
    if (stream->input_consumed >= stream->input->len / 2) {
        g_string_erase(stream->input, 0, (gssize)stream->input_consumed);
        stream->input_consumed = 0;
    }
    g_string_append_len(stream->input, data.data, (gssize)data.len);
    stream->input_total += (int64_t)data.len;
    stream_h2_mark(stream);
}

Span stream_h2_next_input(const StreamH2 *stream)
{
    Span rest = span_skip(span_of_string(stream->input), stream->input_consumed);
    return (Span){rest.data, MIN(rest.len, WIRE_FULL_BYTES)};
}

void stream_h2_consume(StreamH2 *stream, size_t len)
{
    ConnH2 *conn = stream->conn;
    stream->input_consumed += len;
    if (stream->closed)
        return;
    nghttp2_session_consume_stream(conn->session, stream->id, len);
    if (!conn->role->is_server && !stream->is_wide && !stream->input_ended &&
        stream->input_total >= WIDEN_FROM_BYTES && conn->proxy->wide_streams < WIDE_STREAMS_MAX) {
        stream->is_wide = true;
        conn->proxy->wide_streams++;
        nghttp2_session_set_local_window_size(conn->session, NGHTTP2_FLAG_NONE, stream->id,
                                              WIDE_WINDOW_BYTES);
    }
}

void stream_h2_reset(StreamH2 *stream, uint32_t error_code)
{
    if (!stream->closed)
        nghttp2_submit_rst_stream(stream->conn->session, NGHTTP2_FLAG_NONE, stream->id, error_code);
    stream_h2_resume(&stream->side);
}

/* nghttp2 copies these, and puts the names in lower case. */
static void add_field(GArray *list, Span name, Span value)
{
    /* RFC 7541 section 7.1.3 */
    uint8_t flags = broker_is_credential_field(name) ? NGHTTP2_NV_FLAG_NO_INDEX : 0;
    nghttp2_nv field = {(uint8_t *)name.data, (uint8_t *)value.data, name.len, value.len, flags};
    g_array_append_val(list, field);
}

static GArray *new_list(const HttpHead *head)
{
    return g_array_sized_new(FALSE, FALSE, sizeof(nghttp2_nv), head->fields->len + 6);
}

static const nghttp2_nv *add_fields(GArray *list, const HttpHead *head)
{
    for (guint i = 0; i < head->fields->len; i++)
        add_field(list, http_field(head, i)->name, http_field(head, i)->value);
    return (const nghttp2_nv *)(void *)list->data;
}

static ssize_t offer_data(nghttp2_session *session, int32_t id, uint8_t *into G_GNUC_UNUSED,
                          size_t room, uint32_t *flags, nghttp2_data_source *source,
                          void *conn G_GNUC_UNUSED)
{
    StreamH2 *stream = source->ptr;
    size_t left = stream->output->len - stream->output_sent;
    if (left == 0 && !stream->output_ended)
        return NGHTTP2_ERR_DEFERRED;
    *flags = NGHTTP2_DATA_FLAG_NO_COPY;
    if (left > room || !stream->output_ended)
        return (ssize_t)MIN(left, room);
    *flags |= NGHTTP2_DATA_FLAG_EOF;
    if (stream->output_trailers.fields->len > 0) {
        *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
        g_autoptr(GArray) list = new_list(&stream->output_trailers);
        const nghttp2_nv *fields = add_fields(list, &stream->output_trailers);
        if (nghttp2_submit_trailer(session, id, fields, list->len) < 0)
            return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    }
    return (ssize_t)left;
}

void stream_h2_write_data(StreamH2 *stream, size_t len)
{
    g_string_append_len(wire_output(stream->conn->wire), stream->output->str + stream->output_sent,
                        (gssize)len);
    stream->output_sent += len;
    stream_h2_mark(stream);
}

static int32_t submit_head(StreamH2 *stream, const HttpHead *head, const nghttp2_nv *fields,
                           size_t count)
{
    nghttp2_session *session = stream->conn->session;
    nghttp2_data_provider provider = {{.ptr = stream}, offer_data};
    const nghttp2_data_provider *body = head->has_body ? &provider : NULL;
    if (!stream->conn->role->is_server)
        return stream->id = nghttp2_submit_request(session, NULL, fields, count, body, stream);
    if (head->status < 200)
        return nghttp2_submit_headers(session, 0, stream->id, NULL, fields, count, NULL);
    return nghttp2_submit_response(session, stream->id, fields, count, body);
}

void stream_h2_head(Side *side, const HttpHead *head)
{
    StreamH2 *stream = (StreamH2 *)side;
    if (stream->closed)
        return;
    char status[8], length[24];
    g_autoptr(GArray) list = new_list(head);
    if (stream->conn->role->is_server) {
        g_snprintf(status, sizeof status, "%u", head->status);
        add_field(list, span_of(":status"), span_of(status));
    } else {
        stream->answers_head = span_is(head->method, "HEAD");
        add_field(list, span_of(":method"), head->method);
        add_field(list, span_of(":scheme"), span_of("https"));
        add_field(list, span_of(":authority"), head->authority);
        add_field(list, span_of(":path"), head->target);
        if (head->takes_trailers)
            add_field(list, span_of("te"), span_of("trailers"));
    }
    if (head->length != HTTP_LENGTH_UNKNOWN) {
        g_snprintf(length, sizeof length, "%" G_GINT64_FORMAT, head->length);
        add_field(list, span_of("content-length"), span_of(length));
    }
    const nghttp2_nv *fields = add_fields(list, head);
    if (submit_head(stream, head, fields, list->len) < 0)
        conn_h2_close(stream->conn, NGHTTP2_INTERNAL_ERROR, "a head could not be sent");
    wire_wake(stream->conn->wire);
}

static void have_more(StreamH2 *stream)
{
    if (!stream->closed)
        nghttp2_session_resume_data(stream->conn->session, stream->id);
    wire_wake(stream->conn->wire);
}

void stream_h2_data(Side *side, Span data)
{
    StreamH2 *stream = (StreamH2 *)side;
    if (stream->closed)
        return;
    g_string_erase(stream->output, 0, (gssize)stream->output_sent);
    stream->output_sent = 0;
    g_string_append_len(stream->output, data.data, (gssize)data.len);
    have_more(stream);
}

void stream_h2_end(Side *side, const HttpHead *trailers)
{
    StreamH2 *stream = (StreamH2 *)side;
    stream->output_ended = true;
    if (trailers)
        http_head_copy_fields(&stream->output_trailers, trailers);
    have_more(stream);
}

bool stream_h2_is_full(const Side *side)
{
    const StreamH2 *stream = (const StreamH2 *)side;
    return stream->closed || stream->output->len - stream->output_sent >= WIRE_FULL_BYTES;
}
