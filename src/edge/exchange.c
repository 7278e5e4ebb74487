#include "edge/exchange.h"

#include "edge/agent/agent_traffic.h"
#include "edge/back/dial.h"
#include "edge/back/upload.h"
#include "edge/decide/reframe.h"
#include "edge/decision_log.h"
#include "edge/intercept/door.h"
#include "edge/transport/tls.h"
#include "http/coding.h"
#include "http/target.h"

enum {
    SHOWN_BYTES_MAX = 200,
    LARGE_DECODERS_MAX = 16,
    RESENDS_MAX = 4,
};

typedef struct {
    WsParser from_client;
    WsParser from_server;
    Reframer reframer;
    GString *frames; /* for the client */
} WebSocket;

struct Exchange {
    Proxy *proxy;
    Side *front;
    Side *back;
    Dial *dial;
    HttpHead *request;
    Decision decision;
    AgentCall call;
    Interceptor *interceptor; /* or NULL */
    Upload upload;
    unsigned resends;
    uint64_t response_bytes;
    ScrubStream scrubbing;
    WebSocket *websocket; /* once the server has agreed */
    Decoder *decoder;     /* for a compressed body that has to be scrubbed */
    bool decoder_is_large;
    bool recorded;   /* the state for decision_log_add_outcome() */
    bool has_failed; /* a refusal or a failure has been logged, and no second one will be */
    bool response_begun;
    bool front_waits; /* the front end has stopped reading, and must be resumed */
    bool back_waits;  /* the back end has stopped reading, and must be resumed */
};

/* Logs the request as refused or failed, or as allowed if `refusal` is NULL. An allowed request is
 * logged after the server's address has been checked too, and before the request is sent. */
static void record(Exchange *exchange, const Refusal *refusal)
{
    if (exchange->has_failed)
        return;
    const Decision *decision = &exchange->decision;
    exchange->has_failed = refusal != NULL;
    decision_log_add_outcome(
        exchange->proxy->log,
        &(DecisionLogEntry){.host = decision->destination.host.text,
                            .port = decision->destination.port,
                            .method = exchange->request->method,
                            .target = span_of_string(decision->target),
                            .credential = refusal ? NULL : decision->credential,
                            .refusal = refusal},
        &exchange->recorded);
}

static void drop_decoder(Exchange *exchange)
{
    g_clear_pointer(&exchange->decoder, decoder_free);
    exchange->proxy->large_decoders -= exchange->decoder_is_large;
    exchange->decoder_is_large = false;
}

static void drop_upstream(Exchange *exchange)
{
    agent_call_cancel(&exchange->call);
    g_clear_pointer(&exchange->dial, dial_cancel);
    drop_decoder(exchange);
    Side *back = g_steal_pointer(&exchange->back);
    if (back)
        back->ops->abort(back);
}

static void send_refusal(const Proxy *proxy, Side *front, const Refusal *refusal, const char *what,
                         const DoorRoute *route, bool with_body)
{
    g_auto(HttpHead) response;
    http_head_init(&response);
    Span body = refusal_respond(refusal, what, route, proxy->takes_rules, &response);
    response.has_body = with_body;
    front->ops->head(front, &response);
    if (with_body)
        front->ops->data(front, body);
    front->ops->end(front, NULL);
}

static char *describe(const Exchange *exchange)
{
    const Decision *decision = &exchange->decision;
    if (!decision->authority)
        return g_strdup("a request");
    Span method = exchange->request->method;
    Span path = target_path(span_of_string(decision->target));
    return g_strdup_printf("%.*s %s://%s%.*s", (int)MIN(method.len, SHOWN_BYTES_MAX), method.data,
                           decision->destination.tls ? "https" : "http", decision->authority,
                           (int)MIN(path.len, SHOWN_BYTES_MAX), path.data);
}

static void pass_on(Exchange *exchange, Span data)
{
    if (data.len > 0)
        exchange->front->ops->data(exchange->front, data);
}

static void close_websocket(Exchange *exchange, const Refusal *refusal)
{
    g_autofree char *reason = g_strconcat("postern: ", refusal->message, NULL);
    ws_write_close(exchange->websocket->frames, WS_POLICY_VIOLATION, reason);
    pass_on(exchange, span_of_string(exchange->websocket->frames));
    g_string_truncate(exchange->websocket->frames, 0);
    exchange->front->ops->end(exchange->front, NULL);
}

void exchange_refuse(Exchange *exchange, const Refusal *refusal)
{
    drop_upstream(exchange);
    record(exchange, refusal);
    if (exchange->websocket && !refusal_is_failure(refusal)) {
        close_websocket(exchange, refusal);
        return;
    }
    if (exchange->response_begun) {
        exchange->front->ops->abort(exchange->front);
        return;
    }
    g_autofree char *what = describe(exchange);
    send_refusal(exchange->proxy, exchange->front, refusal, what, &exchange->decision.route,
                 !span_is(exchange->request->method, "HEAD"));
}

static void record_unread(Proxy *proxy, const Endpoint *arrival, const Refusal *refusal)
{
    decision_log_add(
        proxy->log,
        &(DecisionLogEntry){.host = arrival->host.text, .port = arrival->port, .refusal = refusal});
}

/* An interceptor has not let the request go, so it must not be recorded as allowed. */
static bool is_held_back(const Exchange *exchange)
{
    return exchange->interceptor && !exchange->dial;
}

void exchange_record_cut_off(Proxy *proxy, const Endpoint *arrival, Exchange *exchange,
                             const char *problem)
{
    g_auto(Refusal) refusal = {0};
    refuse(&refusal, REFUSAL_CUT_OFF, "%s", problem);
    if (!exchange) {
        record_unread(proxy, arrival, &refusal);
        return;
    }
    exchange->recorded |= is_held_back(exchange);
    record(exchange, &refusal);
}

void exchange_refuse_unread(Proxy *proxy, const Endpoint *arrival, Side *front,
                            const Refusal *refusal)
{
    record_unread(proxy, arrival, refusal);
    send_refusal(proxy, front, refusal, "a request", &(DoorRoute){DOOR_ELSEWHERE}, true);
}

static void attach(Exchange *exchange, Side *back, bool is_h2)
{
    record(exchange, NULL);
    if (exchange->upload.held && exchange->resends == 0)
        metering_sent(&exchange->call.metering, exchange->upload.held->len);
    exchange->back = back;
    back->ops->head(back, exchange->request);
    upload_start(&exchange->upload, is_h2);
    exchange_back_has_room(exchange);
}

static void on_dialled(void *owner, Wire *wire, const Refusal *refusal)
{
    Exchange *exchange = owner;
    exchange->dial = NULL;
    if (!wire) {
        exchange_refuse(exchange, refusal);
        return;
    }
    Proxy *proxy = exchange->proxy;
    bool is_h2 = tls_chose_h2(wire_tls(wire));
    const BackEnd *back_end = is_h2 ? &proxy->exchange_parts->h2 : &proxy->exchange_parts->h1;
    attach(exchange, back_end->open(proxy, &exchange->decision.destination, wire, exchange), is_h2);
}

static void dial(Exchange *exchange)
{
    exchange->dial =
        dial_start(exchange->proxy, &exchange->decision.destination, on_dialled, exchange);
}

/* Whether the request is safe to send again although the server may have acted on it (RFC 9112
 * section 9.3.1). */
static bool can_repeat(const HttpHead *request)
{
    return !request->has_body && http_method_is_idempotent(request->method);
}

static void find_upstream(void *owner, const Refusal *refusal)
{
    Exchange *exchange = owner;
    if (refusal) {
        exchange_refuse(exchange, refusal);
        return;
    }
    Endpoint *to = &exchange->decision.destination;
    to->offer_h2 = !exchange->decision.websocket;
    bool probe = !can_repeat(exchange->request);
    const ExchangeParts *parts = exchange->proxy->exchange_parts;
    Side *back_h2 = to->offer_h2 ? parts->h2.reuse(exchange->proxy, to, probe, exchange) : NULL;
    Side *back = back_h2 ?: parts->h1.reuse(exchange->proxy, to, probe, exchange);
    if (back)
        attach(exchange, back, back == back_h2);
    else
        dial(exchange);
}

void exchange_forward(Exchange *exchange, const GString *body)
{
    if (body || !exchange->request->has_body)
        upload_set_whole(&exchange->upload, body);
    if (body)
        exchange->request->length = (int64_t)body->len;
    agent_call_start(&exchange->call, exchange->proxy->agent, exchange->request, body,
                     &exchange->decision, find_upstream, exchange);
}

void exchange_respond(Exchange *exchange, const char *type, Span body, const Refusal *refusal)
{
    record(exchange, refusal);
    g_auto(HttpHead) response;
    http_head_init(&response);
    response.status = 200;
    response.reason = span_of("OK");
    response.length = (int64_t)body.len;
    response.has_body = body.len > 0;
    http_head_add(&response, span_of("Content-Type"), span_of(type));
    http_head_add(&response, span_of("Cache-Control"), span_of("no-cache"));
    exchange->response_begun = true;
    exchange->front->ops->head(exchange->front, &response);
    pass_on(exchange, body);
    exchange->front->ops->end(exchange->front, NULL);
}

static bool holds_body(const Exchange *exchange)
{
    return exchange->interceptor && exchange->interceptor->takes_body;
}

static bool is_expect(Span name)
{
    return span_is_caseless(name, "expect");
}

/* Answers "Expect: 100-continue". No upstream will, since none is contacted until an interceptor
 * has the whole body. */
static void ask_for_body(Exchange *exchange)
{
    guint before = exchange->request->fields->len;
    http_head_remove(exchange->request, is_expect);
    if (exchange->request->fields->len == before)
        return;
    g_auto(HttpHead) interim;
    http_head_init(&interim);
    interim.status = 100;
    interim.reason = span_of("Continue");
    exchange->front->ops->head(exchange->front, &interim);
}

Exchange *exchange_start(Proxy *proxy, const Endpoint *arrival, Side *front, HttpHead *request)
{
    Exchange *exchange = g_new(Exchange, 1);
    *exchange = (Exchange){.proxy = proxy, .front = front, .request = request, .upload = {proxy}};
    Decision *decision = &exchange->decision;
    if (!decide_request(proxy->egress, proxy->door->access, proxy->credentials, arrival, request,
                        decision)) {
        exchange_refuse(exchange, &decision->refusal);
        return exchange;
    }
    const ExchangeParts *parts = proxy->exchange_parts;
    InterceptorNew intercept =
        decision->bearer_hash ? parts->intercept_at_door : parts->intercept_elsewhere;
    exchange->interceptor = intercept(proxy, exchange, request, decision);
    if (holds_body(exchange))
        ask_for_body(exchange);
    if (exchange->interceptor)
        exchange->interceptor->ops->start(exchange->interceptor);
    else
        exchange_forward(exchange, NULL);
    return exchange;
}

void exchange_free(Exchange *exchange)
{
    if (!exchange)
        return;
    /* A client that left early has still caused a DNS lookup, so its request is logged. */
    if (!is_held_back(exchange))
        record(exchange, NULL);
    drop_upstream(exchange);
    upload_clear(&exchange->upload);
    if (exchange->interceptor)
        exchange->interceptor->ops->free(exchange->interceptor);
    decision_clear(&exchange->decision);
    scrub_stream_clear(&exchange->scrubbing);
    if (exchange->websocket) {
        reframer_clear(&exchange->websocket->reframer);
        g_string_free(exchange->websocket->frames, TRUE);
        g_free(exchange->websocket);
    }
    g_free(exchange);
}

bool exchange_request_must_wait(Exchange *exchange)
{
    Side *back = exchange->back;
    exchange->front_waits =
        holds_body(exchange)
            ? exchange->interceptor->ops->must_wait(exchange->interceptor)
            : !back || !upload_catch_up(&exchange->upload, back) || back->ops->is_full(back);
    return exchange->front_waits;
}

static void send_upstream(Exchange *exchange, Span data)
{
    upload_data(&exchange->upload, exchange->back, data);
}

static void relay_client_frames(Exchange *exchange, Span data)
{
    WsParser *parser = &exchange->websocket->from_client;
    WsPiece piece;
    for (WsEvent event; (event = ws_take(parser, &data, &piece)) != WS_NEED_MORE;) {
        g_auto(Refusal) refusal = {0};
        if (event == WS_INVALID)
            refuse(&refusal, REFUSAL_MALFORMED, "%s", parser->problem);
        if (event == WS_INVALID ||
            (piece.begins && !metering_admit(&exchange->call.metering, &refusal))) {
            exchange_refuse(exchange, &refusal);
            return;
        }
        if (event == WS_DATA)
            metering_sent(&exchange->call.metering, piece.payload.len);
        send_upstream(exchange, piece.header);
        send_upstream(exchange, piece.payload);
    }
}

void exchange_request_data(Exchange *exchange, Span data)
{
    if (exchange->websocket) {
        relay_client_frames(exchange, data);
    } else if (holds_body(exchange)) {
        exchange->interceptor->ops->data(exchange->interceptor, data);
    } else {
        metering_sent(&exchange->call.metering, data.len);
        send_upstream(exchange, data);
    }
}

void exchange_request_end(Exchange *exchange, HttpHead *trailers)
{
    if (holds_body(exchange)) {
        exchange->interceptor->ops->end(exchange->interceptor);
        return;
    }
    decide_request_trailers(&exchange->decision, trailers);
    upload_end(&exchange->upload, exchange->back, trailers);
}

void exchange_back_has_room(Exchange *exchange)
{
    if (exchange->back && !upload_catch_up(&exchange->upload, exchange->back))
        return;
    if (exchange->front_waits)
        exchange->front->ops->resume(exchange->front);
    exchange->front_waits = false;
}

static void relay_body(Exchange *exchange, Span data)
{
    if (exchange->interceptor &&
        !exchange->interceptor->ops->response_data(exchange->interceptor, &data)) {
        exchange_refuse(exchange, &exchange->decision.refusal);
        return;
    }
    metering_received(&exchange->call.metering, data);
    const GPtrArray *scrubs = exchange->decision.scrubs;
    pass_on(exchange, scrubs ? scrub_stream_take(&exchange->scrubbing, scrubs, data) : data);
}

static bool has_undecoded(const Exchange *exchange)
{
    return exchange->decoder && decoder_has_more(exchange->decoder);
}

/* Decompresses only as fast as the client reads, since one piece can expand to gigabytes. */
static void decode(Exchange *exchange)
{
    while (has_undecoded(exchange) && !exchange->front->ops->is_full(exchange->front)) {
        Span plain;
        if (decoder_take(exchange->decoder, &plain))
            relay_body(exchange, plain);
        else
            exchange_upstream_failed(exchange, "the server's compressed body is damaged",
                                     UPSTREAM_BROKE);
    }
}

void exchange_front_has_room(Exchange *exchange)
{
    decode(exchange);
    if (has_undecoded(exchange))
        return;
    if (exchange->back_waits && exchange->back)
        exchange->back->ops->resume(exchange->back);
    exchange->back_waits = false;
}

bool exchange_response_must_wait(Exchange *exchange)
{
    exchange->back_waits =
        has_undecoded(exchange) || exchange->front->ops->is_full(exchange->front);
    return exchange->back_waits;
}

/* A response that must be scrubbed is asked for uncompressed, but some servers compress it all the
 * same. False, with the decision's refusal set, if it cannot be decompressed. */
static bool prepare_decoder(Exchange *exchange, HttpHead *response)
{
    Coding coding =
        exchange->decision.scrubs && response->has_body ? coding_of(response) : CODING_IDENTITY;
    if (coding == CODING_IDENTITY)
        return true;
    Refusal *refusal = &exchange->decision.refusal;
    if (coding == CODING_UNKNOWN)
        return refuse(refusal, REFUSAL_UNSCRUBBABLE,
                      "the response is not in just one of gzip, deflate, br and zstd, so it cannot "
                      "be checked for the credential");
    if (coding >= CODING_BROTLI && exchange->proxy->large_decoders == LARGE_DECODERS_MAX)
        return refuse(refusal, REFUSAL_UNSCRUBBABLE,
                      "%d responses in br or zstd are being decoded already, which is the most at "
                      "once; try again",
                      LARGE_DECODERS_MAX);
    exchange->decoder_is_large = coding >= CODING_BROTLI;
    exchange->proxy->large_decoders += exchange->decoder_is_large;
    exchange->decoder = decoder_new(coding);
    coding_remove(response);
    return true;
}

void exchange_response_head(Exchange *exchange, HttpHead *response)
{
    /* A full client loses 1xx responses: HTTP/2 has no flow control for them, and they are
     * optional. */
    if (response->status != 101 && response->status < 200 &&
        exchange->front->ops->is_full(exchange->front))
        return;
    /* The coding is read first, since scrubbing may change any field. */
    if (!prepare_decoder(exchange, response) || !decide_response(&exchange->decision, response) ||
        (exchange->interceptor &&
         !exchange->interceptor->ops->response_head(exchange->interceptor, response))) {
        exchange_refuse(exchange, &exchange->decision.refusal);
        return;
    }
    agent_call_answered(&exchange->call, response);
    if (response->status >= 200)
        upload_stop_keeping(&exchange->upload);
    if (response->status == 101) {
        exchange->upload = (Upload){exchange->proxy};
        exchange->websocket = g_new(WebSocket, 1);
        *exchange->websocket =
            (WebSocket){.from_client = {.from_client = true}, .frames = g_string_new(NULL)};
    }
    exchange->response_begun = response->status >= 200 || exchange->websocket;
    exchange->front->ops->head(exchange->front, response);
}

static void relay_server_frames(Exchange *exchange, Span data)
{
    WebSocket *websocket = exchange->websocket;
    WsPiece piece;
    WsEvent event;
    while ((event = ws_take(&websocket->from_server, &data, &piece)) >= WS_DATA) {
        if (event == WS_DATA)
            metering_received(&exchange->call.metering, piece.payload);
        reframe(&websocket->reframer, exchange->decision.scrubs, &piece, websocket->frames);
    }
    pass_on(exchange, span_of_string(websocket->frames));
    g_string_truncate(websocket->frames, 0);
    if (event == WS_INVALID)
        exchange_upstream_failed(exchange, websocket->from_server.problem, UPSTREAM_BROKE);
}

void exchange_response_data(Exchange *exchange, Span data)
{
    exchange->response_bytes += data.len;
    if (exchange->websocket) {
        relay_server_frames(exchange, data);
    } else if (exchange->decoder) {
        decoder_feed(exchange->decoder, data);
        decode(exchange);
    } else {
        relay_body(exchange, data);
    }
}

void exchange_response_end(Exchange *exchange, HttpHead *trailers)
{
    exchange->back = NULL;
    if (exchange->decoder && !decoder_is_whole(exchange->decoder)) {
        exchange_upstream_failed(exchange, "the server's compressed body is cut short",
                                 UPSTREAM_BROKE);
        return;
    }
    drop_decoder(exchange);
    pass_on(exchange, scrub_stream_finish(&exchange->scrubbing));
    bool clean = trailers && decide_response(&exchange->decision, trailers);
    exchange->front->ops->end(exchange->front, clean ? trailers : NULL);
}

static bool can_resend(const Exchange *exchange, UpstreamFailure failure)
{
    return (failure == UPSTREAM_UNPROCESSED ||
            (failure == UPSTREAM_WAS_STALE && can_repeat(exchange->request))) &&
           upload_can_restart(&exchange->upload) && exchange->resends < RESENDS_MAX;
}

void exchange_upstream_failed(Exchange *exchange, const char *problem, UpstreamFailure failure)
{
    drop_upstream(exchange);
    if (can_resend(exchange, failure)) {
        /* The first resend may reuse an open connection. Later ones are alone on a new one. */
        if (++exchange->resends == 1 && failure == UPSTREAM_UNPROCESSED)
            find_upstream(exchange, NULL);
        else
            dial(exchange);
        return;
    }
    /* Once the client has closed a WebSocket, it does not matter how the server ends it. */
    exchange->has_failed |= exchange->websocket && exchange->upload.has_ended;
    g_auto(Refusal) refusal = {0};
    if (exchange->response_begun)
        refuse(&refusal, REFUSAL_UPSTREAM_FAILED,
               "the response broke off after %" G_GUINT64_FORMAT " bytes: %s",
               exchange->response_bytes, problem);
    else if (failure == UPSTREAM_UNPROCESSED && !upload_can_restart(&exchange->upload))
        refuse(&refusal, REFUSAL_UPSTREAM_FAILED,
               "%s, and its body was too large to keep and send again", problem);
    else
        refuse(&refusal, REFUSAL_UPSTREAM_FAILED, "no valid response came: %s", problem);
    exchange_refuse(exchange, &refusal);
}
