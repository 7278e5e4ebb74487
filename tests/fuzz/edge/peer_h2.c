/* HTTP/2 for a peer, by nghttp2, which also holds the edge to the protocol and to its windows. */
#include "peer.h"

static Stream *stream_of(const Peer *peer, int32_t id)
{
    return nghttp2_session_get_stream_user_data(peer->session, id);
}

static nghttp2_nv field_of(const char *name, const char *value)
{
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value)};
}

static ssize_t offer_data(nghttp2_session *session, int32_t id, uint8_t *into, size_t room,
                          uint32_t *flags, nghttp2_data_source *source, void *peer)
{
    Stream *stream = source->ptr;
    if (!peer_has_room(peer))
        return NGHTTP2_ERR_DEFERRED;
    Span piece = stream_next_piece(stream, room);
    memcpy(into, piece.data, piece.len);
    if (!stream_may_end(stream))
        return piece.len > 0 ? (ssize_t)piece.len : NGHTTP2_ERR_DEFERRED;
    *flags = NGHTTP2_DATA_FLAG_EOF;
    if (stream_body(stream)->has_trailers) {
        *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
        nghttp2_nv trailer = field_of("x-trailer", "last");
        nghttp2_submit_trailer(session, id, &trailer, 1);
    }
    return (ssize_t)piece.len;
}

static void send_head(Peer *peer, Stream *stream)
{
    const Call *call = stream->call;
    g_autofree char *path = g_strdup_printf("/%u", call->id);
    const nghttp2_nv request[] = {field_of(":method", call->method), field_of(":scheme", "https"),
                                  field_of(":authority", site_host(call->site)),
                                  field_of(":path", path)};
    const nghttp2_nv response = field_of(":status", "200");
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(nghttp2_nv));
    g_array_append_vals(list, peer->is_server ? &response : request,
                        peer->is_server ? 1 : G_N_ELEMENTS(request));
    g_autoptr(GPtrArray) fields = stream_fields(stream);
    for (guint i = 0; i < fields->len; i += 2) {
        nghttp2_nv field = field_of(fields->pdata[i], fields->pdata[i + 1]);
        g_array_append_val(list, field);
    }
    const nghttp2_nv *all = &g_array_index(list, nghttp2_nv, 0);
    nghttp2_data_provider provider = {{.ptr = stream}, offer_data};
    const nghttp2_data_provider *body = stream_has_body(stream) ? &provider : NULL;
    stream->head_is_sent = true;
    if (peer->is_server)
        nghttp2_submit_response(peer->session, stream->id, all, list->len, body);
    else
        stream->id = nghttp2_submit_request(peer->session, NULL, all, list->len, body, stream);
}

static void tend(Peer *peer, Stream *stream)
{
    if (peer->is_server && stream->has_head && stream->call->has_interim &&
        !stream->interim_is_sent) {
        nghttp2_nv status = field_of(":status", "100");
        nghttp2_submit_headers(peer->session, 0, stream->id, NULL, &status, 1, NULL);
        stream->interim_is_sent = true;
    }
    if (stream_may_send_head(stream))
        send_head(peer, stream);
    nghttp2_session_resume_data(peer->session, stream->id);
    if (!peer->withholds_window && stream->unacknowledged_bytes > 0) {
        nghttp2_session_consume_stream(peer->session, stream->id, stream->unacknowledged_bytes);
        stream->unacknowledged_bytes = 0;
    }
}

static void write_frames(Peer *peer)
{
    const uint8_t *bytes;
    for (ssize_t len; (len = nghttp2_session_mem_send(peer->session, &bytes)) > 0;)
        g_string_append_len(peer->output, (const char *)bytes, len);
}

static void send_all(Peer *peer)
{
    for (guint i = 0; i < peer->streams->len; i++)
        if (!((const Stream *)peer->streams->pdata[i])->is_closed)
            tend(peer, peer->streams->pdata[i]);
    write_frames(peer);
    if (!nghttp2_session_want_read(peer->session) && !nghttp2_session_want_write(peer->session))
        peer->closes_when_sent = true;
}

static int on_field(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name_data,
                    size_t name_len, const uint8_t *value_data, size_t value_len,
                    uint8_t flags G_GNUC_UNUSED, void *data)
{
    Peer *peer = data;
    int32_t id = frame->hd.stream_id;
    Span name = {(const char *)name_data, name_len}, value = {(const char *)value_data, value_len};
    if (span_is(name, ":path") && peer->refuses_next) {
        peer->refuses_next = false;
        nghttp2_submit_rst_stream(session, 0, id, NGHTTP2_REFUSED_STREAM);
    } else if (span_is(name, ":path")) {
        nghttp2_session_set_stream_user_data(session, id, peer_accept_stream(peer, value));
        stream_of(peer, id)->id = id;
    } else if (stream_of(peer, id) && span_is(name, ":status")) {
        stream_of(peer, id)->status = (unsigned)strtoul(value.data, NULL, 10);
    } else if (stream_of(peer, id)) {
        stream_take_field(stream_of(peer, id), name, value);
    }
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags G_GNUC_UNUSED, int32_t id,
                   const uint8_t *bytes, size_t len, void *peer)
{
    nghttp2_session_consume_connection(session, len);
    Stream *stream = stream_of(peer, id);
    if (stream) {
        stream_take_data(stream, (Span){(const char *)bytes, len});
        stream->unacknowledged_bytes += len;
    }
    return 0;
}

static bool is_part_of_message(const nghttp2_frame *frame)
{
    return frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA;
}

static bool ends_message(const nghttp2_frame *frame)
{
    return is_part_of_message(frame) && frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
}

static int on_frame(nghttp2_session *session G_GNUC_UNUSED, const nghttp2_frame *frame, void *peer)
{
    Stream *stream = stream_of(peer, frame->hd.stream_id);
    if (!stream || !is_part_of_message(frame))
        return 0;
    if (!stream->has_head && (stream->is_server || stream->status >= 200))
        stream_take_head(stream, stream->status);
    if (ends_message(frame))
        stream_take_end(stream);
    return 0;
}

/* RFC 9113 section 8.1: a server that has answered may say that it needs no more of the request. */
static int on_frame_sent(nghttp2_session *session, const nghttp2_frame *frame, void *peer)
{
    const Stream *stream = stream_of(peer, frame->hd.stream_id);
    if (stream && stream->is_server && ends_message(frame) && !stream->has_ended &&
        stream->call->server_stops_reading)
        nghttp2_submit_rst_stream(session, 0, stream->id, NGHTTP2_NO_ERROR);
    return 0;
}

static int on_invalid_frame(nghttp2_session *session G_GNUC_UNUSED,
                            const nghttp2_frame *frame G_GNUC_UNUSED, int fault,
                            void *peer G_GNUC_UNUSED)
{
    g_assert(fault != NGHTTP2_ERR_HTTP_HEADER && fault != NGHTTP2_ERR_HTTP_MESSAGING);
    return 0;
}

static int on_stream_closed(nghttp2_session *session G_GNUC_UNUSED, int32_t id,
                            uint32_t error_code G_GNUC_UNUSED, void *peer)
{
    if (stream_of(peer, id))
        stream_close(stream_of(peer, id));
    return 0;
}

static void start(Peer *peer)
{
    nghttp2_session_callbacks *callbacks;
    nghttp2_option *options;
    g_assert(nghttp2_session_callbacks_new(&callbacks) == 0 && nghttp2_option_new(&options) == 0);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_field);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
    nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(callbacks, on_invalid_frame);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_closed);
    nghttp2_option_set_no_auto_window_update(options, 1);
    g_assert((peer->is_server ? nghttp2_session_server_new2 : nghttp2_session_client_new2)(
                 &peer->session, callbacks, peer, options) == 0);
    nghttp2_option_del(options);
    nghttp2_session_callbacks_del(callbacks);
    peer_h2_set(peer, NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, peer->window_bytes);
}

static void take_all(Peer *peer)
{
    GString *input = peer->input;
    if (nghttp2_session_mem_recv(peer->session, (const uint8_t *)input->str, input->len) < 0)
        peer_close(peer);
    g_string_truncate(input, 0);
}

static void end(Peer *peer G_GNUC_UNUSED, bool is_orderly G_GNUC_UNUSED)
{
}

static void cancel(Peer *peer, Stream *which)
{
    if (which->id > 0)
        nghttp2_submit_rst_stream(peer->session, 0, which->id,
                                  peer->is_server ? NGHTTP2_INTERNAL_ERROR : NGHTTP2_CANCEL);
    else
        stream_close(which);
}

const Protocol protocol_h2 = {start, send_all, take_all, end, cancel};

/* Written at once, so that no later stream is taken up in spite of it. */
void peer_h2_go_away(Peer *peer)
{
    nghttp2_submit_goaway(peer->session, 0, nghttp2_session_get_last_proc_stream_id(peer->session),
                          NGHTTP2_NO_ERROR, NULL, 0);
    write_frames(peer);
}

void peer_h2_set(Peer *peer, nghttp2_settings_id setting, uint32_t value)
{
    nghttp2_submit_settings(peer->session, 0, &(nghttp2_settings_entry){(int32_t)setting, value},
                            1);
}

void peer_h2_inject(Peer *peer, uint8_t type, uint8_t flags, uint8_t stream_id, Span payload)
{
    write_frames(peer);
    const uint8_t header[] = {0, 0, (uint8_t)payload.len, type, flags, 0, 0, 0, stream_id};
    g_string_append_len(peer->output, (const char *)header, sizeof header);
    g_string_append_len(peer->output, payload.data, (gssize)payload.len);
}
