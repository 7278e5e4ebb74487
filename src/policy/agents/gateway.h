/* Points one of an agent's model providers at a gateway (see base_url.h) in place of the provider's
 * usual host, and decides whether an API key may be sent there. Only agent_grant.c calls it. A
 * `provider` is a member of a preset's "providers" (see preset.h). This module does no I/O. */
#pragma once

#include "policy/agents/settings/types.h"
#include "policy/grants.h"

/* Returns a copy of `provider` with the gateway's host, and with its routes moved below the
 * gateway's path. */
json_t *gateway_move_provider(const json_t *provider, const Gateway *gateway);

typedef enum {
    GATEWAY_KEY_REFUSED,  /* the run must not start; the error is set */
    GATEWAY_KEY_BROKERED, /* the sandbox gets a placeholder, and the edge sends the key */
    GATEWAY_KEY_PASSED,   /* the sandbox gets the real value: a dummy key for a local server */
    GATEWAY_KEY_LEFT_OUT, /* a stored key that is not for this gateway, which has another */
} GatewayKey;

/* Decides what to do with the API key in the variable `name`, which `provider` reads, given that
 * the provider's requests go to `gateway`. */
GatewayKey gateway_judge_key(const Policy *policy, const AgentSettings *settings,
                             const Gateway *gateway, const json_t *provider, const char *name,
                             GError **error);

/* Tells the edge where the gateway is and which headers to add, and points the agent's variables
 * and files at it. The caller allows the routes. */
bool gateway_open(Policy *policy, const AgentSettings *settings, const Gateway *gateway,
                  const json_t *provider, GError **error);
