/* A request that is taken in whole before it goes: to an MCP server, or one that waits for an
 * approval. What is sent is what was judged and approved, since the client can no longer change it.
 */
#pragma once

#include "edge/exchange.h"

/* NULL if an allowed request is of neither kind. The arguments outlive the result. */
Interceptor *held_call_new(Proxy *proxy, Exchange *exchange, HttpHead *request, Decision *decision);
