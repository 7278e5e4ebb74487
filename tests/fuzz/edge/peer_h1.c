/* HTTP/1.1 and WebSocket for a peer. It reads with the edge's parsers, which have fuzzers of their
 * own, and writes by hand. */
#include "peer.h"

static bool is_chunked(const Stream *stream)
{
    const Call *call = stream->call;
    return !stream_body(stream)->has_length && !call->is_websocket &&
           !(stream->is_server && call->ends_by_close);
}

static void send_head(Peer *peer, Stream *stream)
{
    const Call *call = stream->call;
    GString *out = peer->output;
    if (!peer->is_server)
        g_string_append_printf(out, "%s /%u HTTP/1.%d\r\nHost: %s\r\n", call->method, call->id,
                               !call->is_old, site_host(call->site));
    else
        g_string_append(out, call->is_websocket ? "HTTP/1.1 101 Go\r\n" : "HTTP/1.1 200 OK\r\n");
    g_autoptr(GPtrArray) fields = stream_fields(stream);
    for (guint i = 0; i < fields->len; i++)
        g_string_append(g_string_append(out, fields->pdata[i]), i % 2 ? "\r\n" : ": ");
    if (call->is_websocket)
        g_string_append(out, "Connection: upgrade\r\nUpgrade: websocket\r\n");
    else if (peer->is_server && call->server_closes)
        g_string_append(out, "Connection: close\r\n");
    g_string_append(out, is_chunked(stream) ? "Transfer-Encoding: chunked\r\n\r\n" : "\r\n");
    stream->head_is_sent = true;
}

/* A client's mask is zero, which leaves the payload as it is. */
static void send_fragment(Peer *peer, bool is_first, bool is_last, Span payload)
{
    GString *out = peer->output;
    size_t start = out->len;
    ws_write_frame(out, is_first ? WS_BINARY : WS_CONTINUATION, is_last, payload);
    if (peer->is_server)
        return;
    out->str[start + 1] |= (char)0x80;
    g_string_insert_len(out, (gssize)(out->len - payload.len), "\0\0\0\0", 4);
}

static void send_piece(Peer *peer, const Stream *stream, Span piece)
{
    if (stream->call->is_websocket) {
        send_fragment(peer, stream->sent_bytes == piece.len, false, piece);
        return;
    }
    if (is_chunked(stream))
        g_string_append_printf(peer->output, "%zx\r\n", piece.len);
    g_string_append_len(peer->output, piece.data, (gssize)piece.len);
    g_string_append(peer->output, is_chunked(stream) ? "\r\n" : "");
}

static void send_end(Peer *peer, Stream *stream)
{
    const Call *call = stream->call;
    stream->end_is_sent = true;
    if (call->is_websocket)
        send_fragment(peer, stream->sent_bytes == 0, true, span_of(""));
    else if (is_chunked(stream) && stream_has_body(stream))
        g_string_append(peer->output, stream_body(stream)->has_trailers
                                          ? "0\r\nX-Trailer: last\r\n\r\n"
                                          : "0\r\n\r\n");
    if (peer->is_server && call->server_closes) {
        peer->shuts_when_sent = true;
        peer->closes_when_sent = call->server_stops_reading && !call->ends_by_close;
    }
}

static void send_message(Peer *peer, Stream *stream)
{
    if (peer->is_server && stream->call->has_interim && !stream->interim_is_sent) {
        g_string_append(peer->output, "HTTP/1.1 100 Continue\r\n\r\n");
        stream->interim_is_sent = true;
    }
    if (stream_may_send_head(stream))
        send_head(peer, stream);
    bool awaits_switch = stream->call->is_websocket && (!stream->has_head || stream->is_refusal);
    if (!stream->head_is_sent || awaits_switch)
        return;
    bool has_body = stream_has_body(stream);
    for (Span piece;
         has_body && peer_has_room(peer) && (piece = stream_next_piece(stream, G_MAXSIZE)).len > 0;)
        send_piece(peer, stream, piece);
    bool has_all = stream->sent_bytes == stream_body(stream)->sent.len;
    if (!has_body || stream_may_end(stream) || (has_all && stream_body(stream)->has_length))
        send_end(peer, stream);
}

static void send_all(Peer *peer)
{
    for (guint i = 0; i < peer->streams->len; i++) {
        Stream *stream = peer->streams->pdata[i];
        if (!stream->end_is_sent)
            send_message(peer, stream);
        if (!stream->end_is_sent || (!stream->has_ended && !peer->pipelines))
            return;
    }
}

/* The first one whose message has not all come; NULL if there is none. */
static Stream *incoming(const Peer *peer)
{
    for (guint i = 0; i < peer->streams->len; i++)
        if (!((const Stream *)peer->streams->pdata[i])->has_ended)
            return peer->streams->pdata[i];
    return NULL;
}

static void take_fields(Stream *stream, const HttpHead *head)
{
    for (guint i = 0; i < head->fields->len; i++)
        stream_take_field(stream, http_field(head, i)->name, http_field(head, i)->value);
}

/* A client whose connection is closed after one response would send the rest on another. */
static void abandon_later_calls(const Peer *peer, const Stream *last)
{
    for (guint i = peer->streams->len; peer->streams->pdata[--i] != last;)
        ((Stream *)peer->streams->pdata[i])->call->is_abandoned = true;
}

static void take_head(Peer *peer, const HttpHead *head)
{
    if (!peer->is_server && head->status < 200 && head->status != 101)
        return;
    Stream *stream = peer->is_server ? peer_accept_stream(peer, head->target) : incoming(peer);
    g_assert(stream);
    take_fields(stream, head);
    stream_take_head(stream, head->status);
    if (stream->call->is_websocket && !stream->is_refusal)
        h1_switch_protocols(&peer->parser);
    else if (!head->has_body)
        stream_take_end(stream);
    if (!peer->is_server && !peer->parser.keep_alive) {
        peer->is_stale = true;
        abandon_later_calls(peer, stream);
    }
}

static void take_frames(Peer *peer, Span data)
{
    WsPiece piece;
    for (WsEvent event; (event = ws_take(&peer->frames, &data, &piece)) != WS_NEED_MORE;) {
        g_assert(event == WS_DATA && incoming(peer));
        stream_take_data(incoming(peer), piece.payload);
        if (piece.ends)
            stream_take_end(incoming(peer));
    }
}

static H1Event take_event(Peer *peer, Span *in)
{
    g_auto(HttpHead) head;
    http_head_init(&head);
    Stream *stream = incoming(peer);
    Span data = {0};
    H1Event event;
    if (peer->parser.place != H1_AT_HEAD)
        event = h1_take_body(&peer->parser, in, &data, &head);
    else if (peer->is_server)
        event = h1_take_request(&peer->parser, in, &head);
    else
        event = h1_take_response(&peer->parser, in,
                                 stream && g_str_equal(stream->call->method, "HEAD"), &head);
    g_assert_cmpstr(peer->parser.problem, ==, NULL);
    if (event == H1_HEAD)
        take_head(peer, &head);
    if (event != H1_DATA && event != H1_END)
        return event;
    g_assert(stream);
    if (event == H1_END) {
        take_fields(stream, &head);
        stream_take_end(stream);
    } else if (stream->call->is_websocket && !stream->is_refusal) {
        take_frames(peer, data);
    } else {
        stream_take_data(stream, data);
    }
    return event;
}

static void take_all(Peer *peer)
{
    /* No call of this client's can be matched with the edge's answers any more. */
    if (peer->has_babbled && !peer->is_server)
        g_string_truncate(peer->input, 0);
    Span in = span_of_string(peer->input);
    while (take_event(peer, &in) != H1_NEED_MORE)
        ;
    g_string_erase(peer->input, 0, (gssize)(peer->input->len - in.len));
}

static void end(Peer *peer, bool is_orderly)
{
    Stream *stream = incoming(peer);
    if (!stream || peer->is_server || peer->has_babbled)
        return;
    abandon_later_calls(peer, stream);
    if (is_orderly && peer->parser.place == H1_AT_OPEN_BODY && !stream->call->is_websocket)
        stream_take_end(stream);
}

static void start(Peer *peer)
{
    peer->frames.from_client = peer->is_server;
}

static void cancel(Peer *peer, Stream *which G_GNUC_UNUSED)
{
    peer_reset(peer);
}

const Protocol protocol_h1 = {start, send_all, take_all, end, cancel};

void peer_h1_babble(Peer *peer, Span text)
{
    for (guint i = 0; i < peer->streams->len; i++) {
        const Stream *stream = peer->streams->pdata[i];
        const Call *call = stream->call;
        if (stream->head_is_sent &&
            (call->is_websocket || (peer->is_server && call->ends_by_close) ||
             (!stream->end_is_sent && !is_chunked(stream))))
            return;
    }
    g_string_append_len(peer->output, text.data, (gssize)text.len);
    peer->has_babbled = true;
}
