/* One request at the door, between its exchange and the forge or the clerk.
 *
 * A fetch or a REST read is relayed as it comes, with the read token. A GraphQL query is taken in
 * whole, judged, and relayed as it was judged. A push or a mutation is never relayed: it is taken
 * in, and handed to the clerk. */
#pragma once

#include "edge/exchange.h"

/* For a decision that has `bearer_hash`. The arguments outlive the result. */
Interceptor *door_call_new(Proxy *proxy, Exchange *exchange, HttpHead *request, Decision *decision);
