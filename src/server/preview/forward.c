#include "server/preview/forward.h"

#include "base/pump.h"
#include "base/text.h"
#include "http/h1.h"
#include "server/http/reply.h"
#include "server/preview/fields.h"
#include "server/preview/tunnel.h"

#include <microhttpd.h>

enum {
    ANSWER_POLLS = 120,                /* seconds to wait for the head of a response */
    SILENCE_US = 600 * G_USEC_PER_SEC, /* within a body */
    FIELDS_BYTES_MAX = 16 * 1024,
};

typedef struct {
    Server *server;
    PreviewTunnel *tunnel;
    char *preview;
    char *lease; /* the hash of the lease of the worker at the tunnel's other end */
    PassKind kind;
    char *secret;
    gint64 checked_us;
    gint64 heard_us;
    gint64 remaining; /* of the body, or -1 */
    Upgraded *browser;
    GString *early; /* bytes that the browser sent right after its request */
} Flow;

static void flow_free(void *data)
{
    Flow *flow = data;
    g_clear_pointer(&flow->tunnel, preview_tunnel_release);
    g_clear_pointer(&flow->browser, reply_upgraded_close);
    g_string_free(flow->early, TRUE);
    g_free(flow->preview);
    g_free(flow->lease);
    g_free(flow->secret);
    g_free(flow);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flow, flow_free)

/* Checks the pass and the lease again. A worker that has lost its network closes nothing, so the
 * end of its lease is the only sign that it is gone. */
static bool is_still_allowed(void *data)
{
    Flow *flow = data;
    if (g_get_monotonic_time() - flow->checked_us < G_USEC_PER_SEC / 2)
        return true;
    flow->checked_us = g_get_monotonic_time();
    g_autoptr(Db) db = db_new(flow->server->pool);
    g_auto(Actor) actor = {0};
    const json_t *run =
        json_object_get(pass_check(db, flow->kind, flow->preview, flow->secret, &actor), "run");
    return json_member_is(run, "lease", flow->lease) && !server_is_stopping(flow->server);
}

/* libmicrohttpd asks for no more once it has the full length, so FRAME_END is read along with
 * the last piece. */
static StreamStep next_piece(void *data, GString *piece)
{
    Flow *flow = data;
    Span payload = {""};
    FrameKind kind = flow->tunnel && is_still_allowed(flow)
                         ? preview_tunnel_next(flow->tunnel, &payload)
                         : FRAME_FAILED;
    if (kind == FRAME_NONE)
        return g_get_monotonic_time() - flow->heard_us < SILENCE_US ? STREAM_MORE : STREAM_BROKEN;
    flow->heard_us = g_get_monotonic_time();
    if (kind != FRAME_DATA ||
        (flow->remaining >= 0 && (flow->remaining -= (gint64)payload.len) < 0))
        return kind == FRAME_END && flow->remaining <= 0 ? STREAM_END : STREAM_BROKEN;
    g_string_append_len(piece, payload.data, (gssize)payload.len);
    if (flow->remaining == 0)
        preview_tunnel_next(flow->tunnel, &payload);
    return flow->remaining == 0 ? STREAM_END : STREAM_MORE;
}

static void *splice_socket(void *data)
{
    Flow *flow = data;
    pump_run((PumpEnd){reply_upgraded_fd(flow->browser), span_of_string(flow->early)},
             (PumpEnd){preview_tunnel_fd(flow->tunnel), preview_tunnel_rest(flow->tunnel)},
             &(Meanwhile){is_still_allowed, flow});
    flow_free(flow);
    return NULL;
}

static void on_upgrade(void *data, Upgraded *browser, Span early)
{
    Flow *flow = data;
    flow->browser = browser;
    g_string_append_len(flow->early, early.data, (gssize)early.len);
    GThread *thread = g_thread_try_new("preview", splice_socket, flow, NULL);
    if (thread)
        g_thread_unref(thread);
    else
        flow_free(flow);
}

typedef struct {
    const Origins *origins;
    HttpHead head;
    GPtrArray *values;
} Request;

static enum MHD_Result add_inward(void *data, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                  const char *name, const char *given)
{
    Request *request = data;
    char *value = fields_inward(request->origins, span_of(name), span_of(given ?: ""));
    if (value) {
        g_ptr_array_add(request->values, value);
        http_head_add(&request->head, span_of(name), span_of(value));
    }
    return MHD_YES;
}

static bool wants_socket(const Call *call)
{
    return g_str_equal(call->method, "GET") &&
           span_is_caseless(span_of(call_header(call, "Upgrade") ?: ""), "websocket");
}

static bool send_request(const Call *call, const Origins *origins, json_int_t port,
                         PreviewTunnel *tunnel)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    Request request = {origins, .values = values};
    HttpHead *head = &request.head;
    http_head_init(head);
    head->method = span_of(call->method);
    head->target = span_of(call->target);
    head->authority = span_of(origins->inner + strlen("http://"));
    head->upgrade = span_of(wants_socket(call) ? "websocket" : "");
    head->has_body = call->raw->len > 0;
    head->length = head->has_body || call_header(call, "Content-Length") ? (int64_t)call->raw->len
                                                                         : HTTP_LENGTH_UNKNOWN;
    MHD_get_connection_values(call->connection, MHD_HEADER_KIND, add_inward, &request);
    g_autoptr(GString) text = g_string_new(NULL), frames = g_string_new(NULL);
    h1_write_request(text, head);
    http_head_clear(head);
    frame_add(frames, FRAME_DATA, span_of_string(text));
    for (Span rest = span_of_string(call->raw); rest.len > 0; g_string_truncate(frames, 0)) {
        Span piece = {rest.data, MIN(rest.len, FRAME_BYTES_MAX)};
        rest = span_skip(rest, piece.len);
        frame_add(frames, FRAME_DATA, piece);
        if (!preview_tunnel_send(tunnel, span_of_string(frames)))
            return false;
    }
    frame_add(frames, FRAME_ASK,
              (Span){(const char[]){(char)(port >> 8), (char)port,
                                    (char)g_str_equal(call->method, "HEAD")},
                     3});
    return preview_tunnel_send(tunnel, span_of_string(frames));
}

static bool take_number(Span *lines, gint64 least, gint64 most, gint64 *number)
{
    Span line;
    g_autofree char *text = span_take(lines, '\n', &line) ? span_dup(line) : NULL;
    return text && g_ascii_string_to_signed(text, 10, least, most, number, NULL);
}

static bool take_head(Call *call, const Origins *origins, Span lines, gint64 *length)
{
    gint64 status = 0;
    if (lines.len > FIELDS_BYTES_MAX || !take_number(&lines, 101, 599, &status) ||
        !take_number(&lines, -1, G_MAXINT64, length) ||
        (status < 200 && !(status == 101 && wants_socket(call))))
        return false;
    call->status = (int)status;
    bool has_protocol = false;
    for (Span name, given; span_take(&lines, '\n', &name) && span_take(&lines, '\n', &given);) {
        g_autofree char *value = fields_outward(origins, name, given), *text = span_dup(name);
        if (value)
            call_add_field(call, text, "%s", value);
        has_protocol |= span_is_caseless(name, "Sec-WebSocket-Protocol");
    }
    if (status == 101)
        call_add_field(call, "Upgrade", "websocket");
    /* A browser that has offered protocols hangs up unless one is chosen. */
    if (status == 101 && !origins->has_cookies && !has_protocol &&
        !call_header(call, FIELDS_CREDENTIAL))
        call_add_field(call, "Sec-WebSocket-Protocol", FIELDS_PROTOCOL);
    return true;
}

json_t *forward_request(Call *call, const PreviewAccess *access, GError **error)
{
    json_int_t port = json_get_integer(access->pass, "port");
    g_autofree char *outer = site_preview_origin(&call->server->site, access->preview),
                    *inner = g_strdup_printf("http://localhost:%lld", port);
    Origins origins = {outer, inner, access->kind == PASS_COOKIE};
    const json_t *run = json_object_get(access->pass, "run");
    PreviewTunnel *tunnel = preview_tunnel_take(call, run, error);
    if (!tunnel)
        return NULL;
    g_autoptr(Flow) flow = g_new(Flow, 1);
    *flow = (Flow){call->server,
                   tunnel,
                   g_strdup(access->preview),
                   g_strdup(json_get_string(run, "lease")),
                   access->kind,
                   g_strdup(access->secret),
                   g_get_monotonic_time(),
                   .early = g_string_new(NULL)};
    Span payload = span_of("the application did not answer in time");
    FrameKind kind = send_request(call, &origins, port, tunnel) ? FRAME_NONE : FRAME_FAILED;
    for (int polls = 0; !kind && polls < ANSWER_POLLS && !call_is_abandoned(call); polls++) {
        if (!is_still_allowed(flow))
            return refuse(error, 503,
                          "the thread is no longer running on its worker, or your access to the "
                          "preview has ended; open the preview again");
        kind = preview_tunnel_next(tunnel, &payload);
    }
    gint64 length = -1;
    if (kind != FRAME_HEAD || !take_head(call, &origins, payload, &length)) {
        g_autofree char *why = kind == FRAME_HEAD
                                   ? g_strdup("the response's headers are too large, or its status "
                                              "does not fit the request")
                                   : span_dup(payload);
        g_autofree char *safe = text_safe(why, TEXT_ONE_LINE);
        return refuse(error, 502, "no usable response from port %lld of the thread: %.200s", port,
                      safe);
    }
    if (call->status != 101 && (g_str_equal(call->method, "HEAD") || call->status == 204 ||
                                call->status == 304 || length == 0)) {
        preview_tunnel_next(tunnel, &payload);
        g_clear_pointer(&flow->tunnel, preview_tunnel_release);
        if (call->status == 204 || length == 0)
            return call_send(call, NULL, span_of(""));
    }
    flow->heard_us = g_get_monotonic_time();
    flow->remaining = length;
    Flow *kept = g_steal_pointer(&flow);
    call->stream = call->status == 101
                       ? (Stream){.free = flow_free, .data = kept, .upgrade = on_upgrade}
                       : (Stream){NULL, next_piece, flow_free, kept, (uint64_t)MAX(length, 0)};
    return json_object();
}
