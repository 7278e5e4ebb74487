/* Completes a request to a model gateway: a server of the user's choice that stands in for the
 * model provider's API. The sandbox may know the gateway only by a made-up host name, its alias,
 * and does not have the extra headers that the user has set for it. This module puts in the real
 * host name and those headers. agent_traffic.c calls it. No I/O. */
#pragma once

#include "edge/decide/decision.h"

typedef struct GatewayHeaders GatewayHeaders;

/* Collects the extra headers of each gateway in `egress`. `secrets`, of Secret, has their values.
 * Both arguments must outlive the result. */
GatewayHeaders *gateway_headers_new(const Egress *egress, const GPtrArray *secrets, GError **error);

/* Rewrites a request that the rules have allowed, if it is for a gateway. Header values that look
 * secret are added to what `decision` scrubs from the response. */
void gateway_request_prepare(const GatewayHeaders *headers, HttpHead *request, Decision *decision);
