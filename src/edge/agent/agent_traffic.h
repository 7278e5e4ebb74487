/* What the edge does for a coding agent, beyond applying the network rules. It counts the agent's
 * requests to its model against the run's budget (meter.h). If the agent uses an OAuth login, whose
 * access token the edge holds, it has the supervisor renew that token, and makes requests wait
 * meanwhile. exchange.c calls it for each allowed request. The settings come from the supervisor's
 * agent_grant_for_edge(), and are trusted. */
#pragma once

#include "edge/agent/meter.h"
#include "edge/decide/decision.h"
#include "edge/proxy.h"

typedef struct AgentTraffic AgentTraffic;

/* Sets proxy->agent, unless `settings` is NULL. proxy->credentials must be set already. The meter
 * starts from `usage`, which may be NULL. */
bool agent_traffic_init(Proxy *proxy, json_t *settings, const json_t *usage, GError **error);

/* In every function below, `agent` is NULL if the run has no agent. */

/* Whether the agent is known to make this request and to work without it, so that its refusal need
 * not be shown to the user. `port` is 0 for a DNS lookup. */
bool agent_traffic_is_unneeded(const AgentTraffic *agent, const char *host, uint16_t port,
                               Span method, Span path);

/* Takes a renewed access token, or the reason why there is none, from the supervisor's "token"
 * message (edge/protocol.h). The requests that waited for it then go on. */
bool agent_traffic_take_token(AgentTraffic *agent, json_t *message, GError **error);

/* Whether the request is to be signed, for which agent_call_start() needs its whole body. */
bool agent_traffic_signs(const AgentTraffic *agent, const Decision *decision);

/* Says that a request may be sent, if `refusal` is NULL, or else why it may not. */
typedef void (*AgentCallReady)(void *owner, const Refusal *refusal);

/* This module's state for one request. Starts zeroed. */
typedef struct {
    Metering metering;
    AgentTraffic *agent;
    HttpHead *request;
    Decision *decision;
    AgentCallReady ready;
    void *owner;
    const Credential *token; /* the login's access token that the request carries, or NULL */
    GList waiting;           /* its place in the queue of requests that wait for a new token */
} AgentCall;

/* Prepares a request that the network rules allow, and may rewrite it. `body` is the whole body if
 * an interceptor has held it, and otherwise NULL. `ready` is called once, with `owner`: before this
 * returns, or later when a new access token has come. */
void agent_call_start(AgentCall *call, AgentTraffic *agent, HttpHead *request, const GString *body,
                      Decision *decision, AgentCallReady ready, void *owner);

/* Reports the head of the response. A 401 starts a renewal of the access token. */
void agent_call_answered(AgentCall *call, const HttpHead *response);

/* Stops the call from waiting for a token, so that its `ready` is never called. */
void agent_call_cancel(AgentCall *call);
