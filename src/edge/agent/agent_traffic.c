#include "edge/agent/agent_traffic.h"

#include "base/channel.h"
#include "edge/agent/aws_signer.h"
#include "edge/agent/gateway_request.h"
#include "edge/agent/query_key.h"
#include "edge/protocol.h"
#include "edge/tally.h"
#include "http/target.h"
#include "policy/agents/login.h"

enum {
    /* A run can provoke a 401 at will, and every token stays to be scrubbed. */
    RENEWALS_MAX = 64,
    REJECTION_PAUSE_US = 60 * G_USEC_PER_SEC,
    FAILURE_PAUSE_US = 5 * G_USEC_PER_SEC,
};

struct AgentTraffic {
    Proxy *proxy;
    Egress *metered;
    Egress *unneeded;
    Meter meter;
    GatewayHeaders *headers;
    AwsSigner *signer; /* or NULL */
    json_t *google;    /* {"quota_project"} if the login's tokens are Google's, or NULL */

    const Credential *token; /* the login's newest, or NULL if there is no login */
    gint64 expires;
    bool rejected; /* the server has answered that token with 401 */
    bool renewing;
    unsigned renewals;
    gint64 heeds_rejection_us; /* before this time, a 401 starts no renewal */
    gint64 may_renew_us;       /* before this time, a failed renewal is not tried again */
    Refusal failure;           /* of the last renewal, if it has a message */
    GQueue waiting;            /* of AgentCall */
};

static void store_usage(void *data)
{
    const AgentTraffic *agent = data;
    g_autoptr(json_t) usage = meter_to_json(&agent->meter);
    GError *error = NULL;
    if (!tally_write_usage(EDGE_FD_TALLY, usage, &error))
        proxy_fail(agent->proxy, error);
}

bool agent_traffic_init(Proxy *proxy, json_t *settings, const json_t *usage, GError **error)
{
    json_t *metered, *unneeded;
    json_int_t requests, tokens, expires = 0;
    const char *credential = NULL;
    if (!settings)
        return true;
    if (!json_take(settings, error, "{s:o, s:o, s:I, s:I, s?{s:s, s:I}}", "metered", &metered,
                   "unneeded", &unneeded, "max_requests", &requests, "max_tokens", &tokens, "login",
                   "credential", &credential, "expires", &expires))
        return false;
    AgentTraffic *agent = proxy->agent = g_new(AgentTraffic, 1);
    *agent = (AgentTraffic){.proxy = proxy,
                            .meter = {.budget = {(uint64_t)requests, (uint64_t)tokens},
                                      .on_change = store_usage,
                                      .data = agent},
                            .expires = expires};
    meter_resume(&agent->meter, usage);
    for (guint i = 0; i < proxy->credentials->len; i++) {
        const Credential *each = proxy->credentials->pdata[i];
        if (g_strcmp0(each->binding->name, credential) == 0)
            agent->token = each;
    }
    agent->google = json_incref(json_object_get(json_object_get(settings, "login"), "google"));
    json_t *aws = json_object_get(settings, "aws");
    return (!aws || (agent->signer = aws_signer_new(aws, proxy->secrets, error))) &&
           (agent->headers = gateway_headers_new(proxy->egress, proxy->secrets, error)) &&
           (agent->metered = egress_from_json(metered, error)) &&
           (agent->unneeded = egress_from_json(unneeded, error));
}

bool agent_traffic_is_unneeded(const AgentTraffic *agent, const char *host, uint16_t port,
                               Span method, Span path)
{
    Host name;
    if (!agent || host_parse(span_of(host), &name) != HOST_NAME)
        return false;
    EgressMatch match = egress_match(agent->unneeded, &name, port ?: PORT_HTTPS, method, path);
    return match.whole || match.on_route;
}

bool agent_traffic_signs(const AgentTraffic *agent, const Decision *decision)
{
    return agent && aws_signer_is_for(agent->signer, decision);
}

/* Asks the supervisor for a new token, if that is allowed now. True if one is on its way. */
static bool renew(AgentTraffic *agent)
{
    if (agent->renewing || g_get_monotonic_time() < agent->may_renew_us)
        return agent->renewing;
    if (agent->renewals == RENEWALS_MAX)
        return refuse(&agent->failure, REFUSAL_LOGIN,
                      "the login has been refreshed %d times, which is the most for one run",
                      RENEWALS_MAX);
    GError *error = NULL;
    if (!channel_send(EDGE_FD_CHANNEL, json_pack("{s:s}", "type", "renew"), -1, &error))
        proxy_fail(agent->proxy, error);
    return agent->renewing = true;
}

/* The earlier tokens stay behind the new one, so that they are still scrubbed. */
static void adopt(AgentTraffic *agent, const char *value)
{
    GPtrArray *credentials = agent->proxy->credentials;
    const Secret *old = agent->token->secret;
    const Secret *new = secret_new(secret_name(old), span_of(value));
    for (guint i = 0; i < credentials->len; i++) {
        const Credential *each = credentials->pdata[i];
        if (each->secret != old)
            continue;
        Credential *next = g_new(Credential, 1);
        *next = (Credential){each->binding, new, scrub_new(span_of(value), span_of(""))};
        g_ptr_array_insert(credentials, (gint)i++, next);
        agent->token = next;
    }
}

static bool tells_google_who_asks(Span name)
{
    static const char *const names[] = {"authorization", "x-goog-api-key", "x-goog-user-project",
                                        NULL};
    return http_name_in(name, names);
}

/* Puts the newest token into a request as its bearer token. The request was given an older one
 * before it waited, or is for Google, and may have the token where an API key belongs. */
static void reauthorise(const AgentCall *call)
{
    const Credential *token = call->agent->token;
    g_autofree char *bearer = g_strconcat("Bearer ", token->binding->placeholder, NULL);
    Secret *value = broker_substitute(token, span_of(bearer));
    g_ptr_array_add(call->decision->real_values, value);
    g_ptr_array_add(call->decision->scrubs, token->scrub);
    const json_t *google = call->agent->google;
    http_head_remove(call->request, google ? tells_google_who_asks : broker_is_credential_field);
    if (json_get_string(google, "quota_project"))
        http_head_add(call->request, span_of("X-Goog-User-Project"),
                      span_of(json_get_string(google, "quota_project")));
    http_head_add(call->request, span_of("Authorization"), secret_reveal(value));
}

/* The meter cannot read what is compressed. */
static bool asks_for_compression(Span name)
{
    return span_is_caseless(name, "accept-encoding") ||
           span_is_caseless(name, "sec-websocket-extensions");
}

static bool admit(AgentCall *call)
{
    AgentTraffic *agent = call->agent;
    HttpHead *request = call->request;
    const Endpoint *to = &call->decision->destination;
    if (!egress_match(agent->metered, &to->host, to->port, request->method,
                      target_path(request->target))
             .on_route)
        return true;
    http_head_remove(request, asks_for_compression);
    http_head_add(request, span_of("Accept-Encoding"), span_of("identity"));
    call->metering.meter = &agent->meter;
    call->metering.is_socket = span_is_caseless(request->upgrade, "websocket") &&
                               span_is(request->method, "GET") && !request->has_body;
    return metering_admit(&call->metering, &call->decision->refusal);
}

static void proceed(AgentCall *call)
{
    const AgentTraffic *agent = call->agent;
    if (call->token && (call->token != agent->token || agent->google)) {
        reauthorise(call);
        call->token = agent->token;
    }
    if (call->token && agent->failure.message &&
        (agent->rejected || login_has_expired(agent->expires, 0)))
        call->ready(call->owner, &agent->failure);
    else
        call->ready(call->owner, admit(call) ? NULL : &call->decision->refusal);
}

bool agent_traffic_take_token(AgentTraffic *agent, json_t *message, GError **error)
{
    const char *value = NULL;
    const char *problem = "";
    json_int_t expires = 0;
    int is_final = false;
    if (!agent || !agent->renewing)
        return fail_internal(error, "the supervisor sent a token unasked");
    if (!json_take(message, error, "{s?s, s?I, s?s, s?b}", "value", &value, "expires", &expires,
                   "problem", &problem, "final", &is_final))
        return false;
    agent->renewing = false;
    if (value) {
        adopt(agent, value);
        agent->renewals++;
        agent->expires = expires;
        agent->rejected = false;
        refusal_clear(&agent->failure);
    } else {
        refuse(&agent->failure, is_final ? REFUSAL_LOGIN : REFUSAL_UPSTREAM_FAILED, "%s", problem);
        agent->may_renew_us = is_final ? G_MAXINT64 : g_get_monotonic_time() + FAILURE_PAUSE_US;
    }
    for (GList *link; (link = g_queue_pop_head_link(&agent->waiting));)
        proceed(g_steal_pointer(&link->data));
    return true;
}

static bool is_on_model_hosts_route(const AgentCall *call)
{
    const Endpoint *to = &call->decision->destination;
    return egress_has_host(call->agent->metered, &to->host) &&
           egress_match(call->agent->proxy->egress, &to->host, to->port, call->request->method,
                        target_path(call->request->target))
               .on_route;
}

void agent_call_start(AgentCall *call, AgentTraffic *agent, HttpHead *request, const GString *body,
                      Decision *decision, AgentCallReady ready, void *owner)
{
    if (!agent) {
        ready(owner, NULL);
        return;
    }
    *call = (AgentCall){
        .agent = agent, .request = request, .decision = decision, .ready = ready, .owner = owner};
    if (!decision->credential && is_on_model_hosts_route(call))
        query_key_move(agent->proxy->credentials, request, decision);
    gateway_request_prepare(agent->headers, request, decision);
    if (aws_signer_is_for(agent->signer, decision))
        aws_signer_sign(agent->signer, request, body ? span_of_string(body) : span_of(""),
                        decision);
    if (agent->token && g_strcmp0(decision->credential, agent->token->binding->name) == 0)
        call->token = agent->token;
    if (call->token &&
        (agent->rejected || login_has_expired(agent->expires, LOGIN_MARGIN_SECONDS)) &&
        renew(agent)) {
        call->waiting.data = call;
        g_queue_push_tail_link(&agent->waiting, &call->waiting);
    } else {
        proceed(call);
    }
}

static bool is_event_stream(const HttpHead *response)
{
    for (guint i = 0; i < response->fields->len; i++)
        if (span_is_caseless(http_field(response, i)->name, "content-type"))
            return span_starts_with(http_field(response, i)->value, EVENT_STREAM_TYPE);
    return false;
}

void agent_call_answered(AgentCall *call, const HttpHead *response)
{
    AgentTraffic *agent = call->agent;
    unsigned status = response->status;
    call->metering.is_event_stream =
        call->metering.meter && !call->metering.is_socket && is_event_stream(response);
    metering_status(&call->metering, status);
    if (status != 401 || !call->token || call->token != agent->token ||
        g_get_monotonic_time() < agent->heeds_rejection_us)
        return;
    agent->heeds_rejection_us = g_get_monotonic_time() + REJECTION_PAUSE_US;
    agent->rejected = true;
    /* Now, so that the next run is helped even if this one gives up. */
    renew(agent);
}

void agent_call_cancel(AgentCall *call)
{
    if (g_steal_pointer(&call->waiting.data))
        g_queue_unlink(&call->agent->waiting, &call->waiting);
}
