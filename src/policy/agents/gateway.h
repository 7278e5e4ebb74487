/* Opens a provider at a gateway in place of its usual host. Pure. */
#pragma once

#include "policy/agents/settings/types.h"
#include "policy/grants.h"

/* A copy of a preset's provider with the gateway's host, routes and files. */
json_t *gateway_move_provider(const json_t *provider, const Gateway *gateway);

typedef enum {
    GATEWAY_KEY_REFUSED,
    GATEWAY_KEY_BROKERED,
    GATEWAY_KEY_PASSED,
    GATEWAY_KEY_LEFT_OUT,
} GatewayKey;

/* What to do with the key in $`name`, which `provider` takes. */
GatewayKey gateway_judge_key(const Policy *policy, const AgentSettings *settings,
                             const Gateway *gateway, const json_t *provider, const char *name,
                             GError **error);

/* Lets the edge reach the gateway, and tells the agent of it. */
bool gateway_open(Policy *policy, const AgentSettings *settings, const Gateway *gateway,
                  const json_t *provider, GError **error);
