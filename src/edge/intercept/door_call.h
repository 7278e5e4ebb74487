/* Serves one request that git or gh, in the sandbox, sends to the door. The door lets a run use its
 * own repositories on a forge (a git host, such as GitHub) without holding a token for it. The
 * request is untrusted. By now door/route.h has classified it, and this interceptor first checks
 * that it shows the run's bearer token (door.h). Then:
 *
 * - A git fetch or a REST read is streamed to the forge, with the read token added.
 * - A GraphQL query is read in whole and judged (door/github/query.h). What goes to the forge is
 *   printed from the parsed query, so the forge reads exactly what was judged.
 * - A push or a GraphQL mutation never goes from the edge to the forge. It is handed to the forge
 *   monitor in the supervisor (forge_requests.h), which judges it again, has the gate check a push,
 *   and carries it out. The edge writes the response from the monitor's answer.
 *
 * Tokens in the forge's responses are overwritten, and a response is cut off as soon as the bearer
 * is revoked. */
#pragma once

#include "edge/exchange.h"

/* Makes the interceptor for a request whose `decision` has a `bearer_hash`. Every argument must
 * outlive the result. */
Interceptor *door_call_new(Proxy *proxy, Exchange *exchange, HttpHead *request, Decision *decision);
