/* Brokers a key that an agent puts in a URL, as older clients of Google's API do with "?key=". The
 * real key goes into the header field that Google takes too, so it is never in a URL, which servers
 * log. agent_traffic.c calls it for the routes of a model's host. Requests are untrusted. No I/O.
 */
#pragma once

#include "edge/decide/decision.h"

/* If the request's parameter "key" is the placeholder of one of `credentials` that is bound to its
 * host and port, removes that parameter and adds the real value as X-Goog-Api-Key. */
void query_key_move(const GPtrArray *credentials, HttpHead *request, Decision *decision);
