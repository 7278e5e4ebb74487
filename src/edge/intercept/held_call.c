#include "edge/intercept/held_call.h"

#include "edge/agent/agent_traffic.h"
#include "edge/intercept/approval_requests.h"
#include "edge/intercept/mcp_message.h"
#include "edge/intercept/mcp_servers.h"
#include "http/target.h"
#include "policy/config/profile.h"
#include "policy/egress/approval_rules.h"

enum {
    BODY_BYTES_MAX = 16 << 20,
    SIGNED_BODY_BYTES_MAX = 32 << 20,
    FIRST_EVENT_BYTES_MAX = 8192,
    JSON_RPC_INVALID_REQUEST = -32600,
};

typedef struct {
    Interceptor self;
    Proxy *proxy;
    Exchange *exchange;
    HttpHead *request;
    Decision *decision;
    McpServer *server; /* or NULL */
    bool asks;         /* the request needs an approval, whatever its body is */
    GString *body;
    McpPost post;
    ApprovalRequest approval;
    GList place;     /* among its server's calls */
    GString *stream; /* the start of an SSE stream, until it has named its endpoint */
} HeldCall;

static bool is_for_approval_service(const HeldCall *call)
{
    return g_str_equal(call->decision->destination.host.text, PROFILE_APPROVAL_HOST);
}

/* Answers with a JSON-RPC error where the client will read one, and otherwise with an HTTP error. A
 * client of the SSE transport reads no answer to a POST, but does report its status. */
static void refuse_call(HeldCall *call, RefusalKind kind, const char *why)
{
    Refusal *refusal = &call->decision->refusal;
    refuse(refusal, kind, "%s", why);
    json_t *id = json_object_get(call->post.message, "id");
    if (!id || !call->server || call->server->transport != MCP_OVER_HTTP) {
        exchange_refuse(call->exchange, refusal);
        return;
    }
    g_autoptr(json_t) reply = json_pack(
        "{s:s, s:o, s:{s:i, s:s+}}", "jsonrpc", "2.0", "id",
        json_is_number(id) ? json_integer((json_int_t)CLAMP(json_number_value(id), -9e15, 9e15))
                           : json_incref(id),
        "error", "code", JSON_RPC_INVALID_REQUEST, "message", "postern: ", why);
    g_autofree char *text = json_print(reply, false);
    exchange_respond(call->exchange, "application/json", span_of(text), refusal);
}

static void on_decided(void *owner, const char *why)
{
    HeldCall *call = owner;
    if (why)
        refuse_call(call, REFUSAL_NOT_APPROVED, why);
    else if (is_for_approval_service(call))
        exchange_respond(call->exchange, "text/plain", span_of("approved\n"), NULL);
    else
        exchange_forward(call->exchange, call->self.takes_body ? call->body : NULL);
}

/* Whether the Mcp-Method and Mcp-Name fields agree with the body, and the body is not compressed. A
 * server may route by those fields and not read the body. */
static bool fields_match_body(const HeldCall *call)
{
    for (guint i = 0; i < call->request->fields->len; i++) {
        const HttpField *field = http_field(call->request, i);
        if (span_is_caseless(field->name, "content-encoding") ||
            (span_is_caseless(field->name, "mcp-method") &&
             !span_is(field->value, call->post.method ?: "")) ||
            (span_is_caseless(field->name, "mcp-name") && call->post.tool &&
             !span_is(field->value, call->post.tool)))
            return false;
    }
    return true;
}

static McpVerdict judge_mcp(HeldCall *call, GError **error)
{
    const json_t *spec = call->server->spec;
    if (call->decision->websocket ||
        (call->self.takes_body != span_is(call->request->method, "POST"))) {
        error_set(error, "an MCP server takes a POST with a body, or a GET or DELETE with none");
        return MCP_REFUSED;
    }
    McpVerdict verdict = call->self.takes_body
                             ? mcp_judge(spec, span_of_string(call->body), &call->post, error)
                             : MCP_PASS;
    bool has_rules = json_object_get(spec, "tools") || json_object_get(spec, "ask");
    if (verdict == MCP_REFUSED || !has_rules || fields_match_body(call))
        return verdict;
    error_set(error, "the request's Mcp-Method or Mcp-Name fields disagree with its body, or the "
                     "body is compressed");
    return MCP_REFUSED;
}

/* The client has given up on a call, so nobody may approve it now. */
static void heed_cancellation(const HeldCall *notice)
{
    const json_t *message = notice->post.message;
    const json_t *id = json_object_get(json_object_get(message, "params"), "requestId");
    if (g_strcmp0(json_get_string(message, "method"), "notifications/cancelled") != 0)
        return;
    for (GList *link = notice->server->calls.head; link; link = link->next) {
        HeldCall *call = link->data;
        if (call->approval.waiting.data &&
            json_equal(json_object_get(call->post.message, "id"), id)) {
            approval_requests_withdraw(call->proxy->approvals, &call->approval);
            refuse_call(call, REFUSAL_NOT_APPROVED,
                        "the client cancelled the tool call while it waited for an approval");
            return;
        }
    }
}

static void held_end(Interceptor *self)
{
    HeldCall *call = (HeldCall *)self;
    g_autoptr(GError) error = NULL;
    McpVerdict verdict = call->server ? judge_mcp(call, &error) : MCP_PASS;
    if (verdict == MCP_REFUSED) {
        refuse_call(call, REFUSAL_MCP, error->message);
        return;
    }
    if (call->server)
        heed_cancellation(call);
    if (verdict == MCP_PASS && !call->asks) {
        on_decided(call, NULL);
        return;
    }
    const Decision *decision = call->decision;
    const char *kind = is_for_approval_service(call) ? "command" : "request";
    g_autofree char *what = NULL;
    if (verdict == MCP_ASK)
        what = g_strdup_printf("call %s of the MCP server %s", call->post.tool,
                               json_get_string(call->server->spec, "name"));
    else if (is_for_approval_service(call))
        what = g_strdup("run a command");
    else
        what = g_strdup_printf("%.*s %s://%s%s", (int)call->request->method.len,
                               call->request->method.data,
                               decision->destination.tls ? "https" : "http", decision->authority,
                               decision->target->str);
    approval_requests_ask(call->proxy->approvals, &call->approval,
                          verdict == MCP_ASK ? "tool" : kind, what, span_of_string(call->body));
}

static void held_start(Interceptor *self)
{
    if (!self->takes_body)
        held_end(self);
}

static bool held_must_wait(const Interceptor *self G_GNUC_UNUSED)
{
    return false;
}

static void held_data(Interceptor *self, Span data)
{
    HeldCall *call = (HeldCall *)self;
    bool is_only_signed = !call->server && !call->asks;
    if (interceptor_hold(call->proxy, call->body, data,
                         is_only_signed ? SIGNED_BODY_BYTES_MAX : BODY_BYTES_MAX))
        return;
    if (is_only_signed)
        refuse_call(call, REFUSAL_MALFORMED,
                    "the request's body is over 32 MiB, or too many requests are waiting to be "
                    "signed at once");
    else
        refuse_call(call, call->server ? REFUSAL_MCP : REFUSAL_NOT_APPROVED,
                    "the request's body is over 16 MiB, or too many requests are waiting to be "
                    "checked at once");
}

static bool held_response_head(Interceptor *self, HttpHead *response)
{
    HeldCall *call = (HeldCall *)self;
    if (call->server && response->status == 200 && span_is(call->request->method, "GET") &&
        call->server->transport == MCP_OVER_SSE)
        call->stream = g_string_new(NULL);
    return true;
}

static bool held_response_data(Interceptor *self, Span *data)
{
    HeldCall *call = (HeldCall *)self;
    if (!call->stream)
        return true;
    g_string_append_len(call->stream, data->data, (gssize)MIN(data->len, FIRST_EVENT_BYTES_MAX));
    g_autofree char *place = host_pattern_print(&call->server->url.place),
                    *origin = g_strconcat("https://", place, NULL);
    g_autofree char *path =
        mcp_find_endpoint(span_of_string(call->stream), origin, call->server->url.path);
    if (path)
        mcp_server_add_endpoint(call->proxy, call->server, path);
    if (path || call->stream->len >= FIRST_EVENT_BYTES_MAX)
        g_string_free(g_steal_pointer(&call->stream), TRUE);
    return true;
}

static void held_free(Interceptor *self)
{
    HeldCall *call = (HeldCall *)self;
    approval_requests_withdraw(call->proxy->approvals, &call->approval);
    if (call->server)
        g_queue_unlink(&call->server->calls, &call->place);
    interceptor_release(call->proxy, call->body);
    json_decref(call->post.message);
    if (call->stream)
        g_string_free(call->stream, TRUE);
    g_free(call);
}

static const InterceptorOps ops = {held_start,         held_must_wait,     held_data, held_end,
                                   held_response_head, held_response_data, held_free};

static bool is_content_type(Span name)
{
    return span_is_caseless(name, "content-type");
}

Interceptor *held_call_new(Proxy *proxy, Exchange *exchange, HttpHead *request, Decision *decision)
{
    bool is_signed = agent_traffic_signs(proxy->agent, decision);
    if (!is_signed && !proxy->approvals && proxy->mcp_servers->len == 0)
        return NULL;
    const Endpoint *to = &decision->destination;
    McpServer *server = mcp_servers_find(proxy, decision, request->method);
    bool asks = approval_rules_match(proxy->asks, &to->host, to->port, request->method,
                                     target_path(request->target));
    if (server || egress_has_host(proxy->asks, &to->host))
        http_head_remove(request, decision_overrides_route);
    if (!server && !asks && !is_signed)
        return NULL;
    /* Under another charset, the server would read another message than was judged. */
    if (server && request->has_body) {
        http_head_remove(request, is_content_type);
        http_head_add(request, span_of("Content-Type"), span_of("application/json"));
    }
    if (server)
        mcp_server_authorise(proxy, server, request, decision);
    HeldCall *call = g_new(HeldCall, 1);
    *call = (HeldCall){{&ops, request->has_body},
                       proxy,
                       exchange,
                       request,
                       decision,
                       server,
                       asks,
                       g_string_new(NULL),
                       .approval = {on_decided, call},
                       .place = {call}};
    if (server)
        g_queue_push_tail_link(&server->calls, &call->place);
    return &call->self;
}
