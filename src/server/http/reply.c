#include "server/http/reply.h"

#include <microhttpd.h>

enum {
    PIECE_BYTES = 64 * 1024
};

struct Upgraded {
    Server *server;
    char *team; /* or NULL */
    int fd;
    struct MHD_UpgradeResponseHandle *handle;
};

int reply_upgraded_fd(const Upgraded *upgraded)
{
    return upgraded->fd;
}

void reply_upgraded_close(Upgraded *upgraded)
{
    MHD_upgrade_action(upgraded->handle, MHD_UPGRADE_ACTION_CLOSE);
    server_count_stream(upgraded->server, upgraded->team, -1);
    g_atomic_int_add(&upgraded->server->upgraded, -1);
    g_free(upgraded->team);
    g_free(upgraded);
}

/* With TLS, this POSIX thread goes on to encrypt the connection's bytes, so the stream's
 * `upgrade` must not block it. */
static void on_upgrade(void *data, struct MHD_Connection *connection G_GNUC_UNUSED,
                       void *state G_GNUC_UNUSED, const char *early, size_t len, MHD_socket fd,
                       struct MHD_UpgradeResponseHandle *handle)
{
    Call *call = data;
    Upgraded *upgraded = g_new(Upgraded, 1);
    *upgraded = (Upgraded){call->server, g_strdup(call->actor.team), fd, handle};
    server_count_stream(call->server, upgraded->team, 1);
    g_atomic_int_inc(&call->server->upgraded);
    if (server_is_stopping(call->server))
        reply_upgraded_close(upgraded);
    else
        call->stream.upgrade(g_steal_pointer(&call->stream.data), upgraded,
                             (Span){early ?: "", len});
}

typedef struct {
    Server *server;
    char *team; /* or NULL */
    Stream stream;
    GString *piece;
    size_t sent;
    StreamStep step;
} Outflow;

static ssize_t read_piece(void *data, uint64_t position G_GNUC_UNUSED, char *buffer, size_t room)
{
    Outflow *flow = data;
    while (flow->sent == flow->piece->len && flow->step == STREAM_MORE) {
        flow->sent = 0;
        flow->step = server_is_stopping(flow->server)
                         ? STREAM_BROKEN
                         : flow->stream.next(flow->stream.data, g_string_truncate(flow->piece, 0));
    }
    if (flow->step == STREAM_BROKEN)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t len = MIN(room, flow->piece->len - flow->sent);
    memcpy(buffer, flow->piece->str + flow->sent, len);
    flow->sent += len;
    return len > 0 ? (ssize_t)len : MHD_CONTENT_READER_END_OF_STREAM;
}

static void outflow_free(void *data)
{
    Outflow *flow = data;
    server_count_stream(flow->server, flow->team, -1);
    g_free(flow->team);
    flow->stream.free(flow->stream.data);
    g_string_free(flow->piece, TRUE);
    g_free(flow);
}

static struct MHD_Response *respond_in_pieces(Call *call)
{
#if MHD_VERSION >= 0x01000000
    /* libmicrohttpd 1.0 would mark a 304 as chunked, and some clients then wait for the chunks. */
    if (call->status == 304)
        return MHD_create_response_empty(MHD_RF_HEAD_ONLY_RESPONSE);
#endif
    Outflow *flow = g_new(Outflow, 1);
    *flow = (Outflow){call->server, g_strdup(call->actor.team), call->stream, g_string_new(NULL), 0,
                      STREAM_MORE};
    call->stream.data = NULL;
    server_count_stream(call->server, flow->team, 1);
    return MHD_create_response_from_callback(call->stream.length ?: MHD_SIZE_UNKNOWN, PIECE_BYTES,
                                             read_piece, flow, outflow_free);
}

static json_t *describe_problem(Call *call, const GError *error)
{
    static const struct {
        int status;
        const char *code;
    } codes[] = {{401, "unauthorized"},       {403, "forbidden"},  {404, "not_found"},
                 {405, "method_not_allowed"}, {409, "conflict"},   {413, "too_large"},
                 {416, "bad_range"},          {422, "key_reused"}, {429, "too_many"},
                 {502, "upstream"},           {503, "unavailable"}};
    call->status = refusal_status(error);
    const char *code = "invalid";
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
        code = codes[i].status == call->status ? codes[i].code : code;
    return json_pack("{s:{s:s, s:o}}", "error", "code", code, "message", json_text(error->message));
}

/* Adds the handler's headers, and then each default header that the handler has not set. */
static void add_fields(struct MHD_Response *response, const Call *call)
{
    const char *const usual[][2] = {{"Content-Type", call->stream.type},
                                    {"Cache-Control", "no-store"},
                                    {"X-Content-Type-Options", "nosniff"},
                                    {"Content-Security-Policy", "default-src 'none'; sandbox"},
                                    {"Referrer-Policy", "same-origin"},
                                    {"Cross-Origin-Opener-Policy", "same-origin"},
                                    {"Cross-Origin-Resource-Policy", "same-origin"}};
    for (guint i = 0; i < call->fields->len; i += 2)
        MHD_add_response_header(response, call->fields->pdata[i], call->fields->pdata[i + 1]);
    for (size_t i = 0; call->stream.type && i < G_N_ELEMENTS(usual); i++)
        if (!MHD_get_response_header(response, usual[i][0]))
            MHD_add_response_header(response, usual[i][0], usual[i][1]);
}

bool reply_queue(Call *call, const json_t *value, const GError *error)
{
    g_autoptr(json_t) problem = error ? describe_problem(call, error) : NULL;
    bool flows = !problem && call->stream.data;
    if (problem)
        g_ptr_array_set_size(call->fields, 0);
    if (problem || !(flows || call->sent)) {
        g_autofree char *text =
            call->status == 202 ? g_strdup("") : json_print(problem ?: value, false);
        json_decref(call_send(call, "application/json", span_of(text)));
    }
    struct MHD_Response *response =
        !flows                 ? MHD_create_response_from_buffer(call->sent->len, call->sent->str,
                                                                 MHD_RESPMEM_MUST_COPY)
        : call->stream.upgrade ? MHD_create_response_for_upgrade(on_upgrade, call)
                               : respond_in_pieces(call);
    add_fields(response, call);
    if (problem && call->status == 401)
        MHD_add_response_header(response, "WWW-Authenticate", "Bearer");
    if (problem && (call->status == 429 || call->status == 503))
        MHD_add_response_header(response, "Retry-After", "1");
    enum MHD_Result result = MHD_queue_response(call->connection, (unsigned)call->status, response);
    MHD_destroy_response(response);
    return result == MHD_YES;
}
