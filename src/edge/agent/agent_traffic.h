/* What the edge does for an agent beyond the rules: it meters the model routes, and keeps a
 * brokered login's access token fresh. The settings come from agent_grant_for_edge(). */
#pragma once

#include "edge/agent/meter.h"
#include "edge/decide/decision.h"
#include "edge/proxy.h"

typedef struct AgentTraffic AgentTraffic;

/* Sets proxy->agent, unless `settings` is NULL. Needs proxy->credentials. */
bool agent_traffic_init(Proxy *proxy, json_t *settings, GError **error);

/* Here and below, `agent` may be NULL. */

/* The record's "usage", or NULL. */
json_t *agent_traffic_usage(const AgentTraffic *agent);

/* Whether the agent is known to try this and to do without it. `port` is 0 for a lookup. */
bool agent_traffic_is_unneeded(const AgentTraffic *agent, const char *host, uint16_t port,
                               Span method, Span path);

/* Serves the supervisor's "token" message; see edge/protocol.h. */
bool agent_traffic_take_token(AgentTraffic *agent, json_t *message, GError **error);

/* `refusal` is NULL if the request may go. */
typedef void (*AgentCallReady)(void *owner, const Refusal *refusal);

/* The agent's part of one exchange. Starts zeroed. */
typedef struct {
    Metering metering;
    AgentTraffic *agent;
    HttpHead *request;
    Decision *decision;
    AgentCallReady ready;
    void *owner;
    const Credential *token; /* the login's, as it was sent */
    GList waiting;
} AgentCall;

/* For a request that the rules allow, which it may rewrite. `ready` is called once: at once, or
 * when a new token has come. */
void agent_call_start(AgentCall *call, AgentTraffic *agent, HttpHead *request, Decision *decision,
                      AgentCallReady ready, void *owner);

void agent_call_answered(AgentCall *call, unsigned status);

/* `ready` is not called after this. */
void agent_call_cancel(AgentCall *call);
