/* Makes a request to a model gateway what it would be outside: it gets the gateway's real name in
 * place of an alias, and the headers that the user has set for the gateway. */
#pragma once

#include "edge/decide/decision.h"

typedef struct GatewayHeaders GatewayHeaders;

/* `secrets` has the values of the headers, and must outlive the result. */
GatewayHeaders *gateway_headers_new(const Egress *egress, const GPtrArray *secrets, GError **error);

/* For a request that the rules have allowed. Any other host's is left alone. */
void gateway_request_prepare(const GatewayHeaders *headers, HttpHead *request, Decision *decision);
