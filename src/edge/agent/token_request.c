#include "edge/agent/token_request.h"

#include "base/channel.h"
#include "edge/back/dial.h"
#include "edge/decision_log.h"
#include "edge/protocol.h"
#include "edge/transport/conn_h1.h"
#include "policy/agents/login.h"

enum {
    ANSWER_BYTES_MAX = 256 * 1024
};

typedef struct {
    Proxy *proxy;
    Endpoint to;
    json_t *message;
    Dial *dial;
    ConnH1 conn;
    GString *answer;
    struct event *timer;
} TokenRequest;

static void record(const TokenRequest *request, const Refusal *refusal)
{
    decision_log_add(
        request->proxy->log,
        &(DecisionLogEntry){.host = request->to.host.text,
                            .port = request->to.port,
                            .method = span_of("POST"),
                            .target = span_of(json_get_string(request->message, "path")),
                            .refusal = refusal});
}

/* Takes `outcome`, and frees the request. */
static void finish(TokenRequest *request, json_t *outcome)
{
    GError *error = NULL;
    json_object_set_new(outcome, "type", json_string("refreshed"));
    if (!channel_send(EDGE_FD_CHANNEL, outcome, -1, &error))
        proxy_fail(request->proxy, error);
    g_clear_pointer(&request->dial, dial_cancel);
    if (request->conn.wire)
        conn_h1_clear(&request->conn);
    event_free(request->timer);
    json_decref(request->message);
    explicit_bzero(request->answer->str, request->answer->len);
    g_string_free(request->answer, TRUE);
    g_free(request);
}

static void give_up(TokenRequest *request, const char *problem)
{
    finish(request, json_pack("{s:o}", "problem", json_text(problem)));
}

static const char *token_in(const json_t *answer, const char *key)
{
    const char *token = json_get_string(answer, key);
    return login_could_be_token(token) ? token : NULL;
}

/* Nothing else of the answer is passed on: an error's text could repeat the token. */
static void conclude(TokenRequest *request)
{
    g_autoptr(json_t) answer = json_parse(span_of_string(request->answer), NULL);
    finish(request, json_pack("{s:i, s:s*, s:s*, s:I}", "status", (int)request->conn.head.status,
                              "access_token", token_in(answer, "access_token"), "refresh_token",
                              token_in(answer, "refresh_token"), "expires_in",
                              json_get_integer(answer, "expires_in")));
}

static void on_wire(void *owner)
{
    TokenRequest *request = owner;
    const HttpHead *head = &request->conn.head;
    wire_flush(request->conn.wire);
    H1Event event;
    do {
        Span data;
        event = conn_h1_read(&request->conn, EXPECT_RESPONSE, &data);
        if (event == H1_DATA)
            g_string_append_len(request->answer, data.data, (gssize)data.len);
        if (event == H1_HEAD && head->status >= 200 && !head->has_body)
            event = H1_END;
    } while ((event == H1_HEAD || event == H1_DATA) && request->answer->len <= ANSWER_BYTES_MAX);

    if (event == H1_END)
        conclude(request);
    else if (event == H1_INVALID)
        give_up(request, request->conn.parser.problem);
    else if (event != H1_NEED_MORE)
        give_up(request, "the token endpoint's answer is over 256 KiB");
}

static void on_dialled(void *owner, Wire *wire, const Refusal *refusal)
{
    TokenRequest *request = owner;
    request->dial = NULL;
    record(request, wire ? NULL : refusal);
    if (!wire) {
        give_up(request, refusal->message);
        return;
    }
    Span body = span_of(json_get_string(request->message, "body"));
    g_auto(HttpHead) head;
    http_head_init(&head);
    head.method = span_of("POST");
    head.authority = span_of(json_get_string(request->message, "host"));
    head.target = span_of(json_get_string(request->message, "path"));
    head.length = (int64_t)body.len;
    head.has_body = true;
    http_head_add(&head, span_of("Content-Type"),
                  span_of(json_get_text(request->message, "content_type")));
    http_head_add(&head, span_of("Accept-Encoding"), span_of("identity"));
    http_head_add(&head, span_of("User-Agent"), span_of("postern/" POSTERN_VERSION));
    conn_h1_init(&request->conn, NULL, wire);
    h1_write_request(wire_output(wire), &head);
    wire_write(wire, body);
    wire_set_deadline(wire, 0);
    wire_set_owner(wire, on_wire, request);
}

static void on_late(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *request)
{
    give_up(request, "no answer came in time");
}

bool token_request_start(Proxy *proxy, json_t *message, GError **error)
{
    const char *host, *text;
    HostPattern target;
    if (!json_take(message, error, "{s:s, s:s, s:s}", "host", &host, "path", &text, "body",
                   &text) ||
        !host_pattern_parse(host, &target, error))
        return false;
    TokenRequest *request = g_new(TokenRequest, 1);
    *request = (TokenRequest){.proxy = proxy,
                              .to = {.host = target.host, .port = target.port, .tls = true},
                              .message = json_incref(message),
                              .answer = g_string_new(NULL),
                              .timer = evtimer_new(proxy->base, on_late, request)};
    evtimer_add(request->timer, &(struct timeval){.tv_sec = EDGE_REFRESH_SECONDS});
    request->dial = dial_start(proxy, &request->to, on_dialled, request);
    return true;
}
