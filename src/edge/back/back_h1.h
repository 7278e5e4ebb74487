/* The HTTP/1.1 back end: one upstream connection, which waits in a pool between exchanges. */
#pragma once

#include "edge/exchange.h"
#include "edge/transport/wire.h"

/* Takes `wire`, and frees itself with it. */
Side *back_h1_new(Proxy *proxy, const Endpoint *destination, Wire *wire, Exchange *exchange);

/* An idle connection to exactly this destination, or NULL. With `probe`, for a request that cannot
 * be repeated, it first makes sure that the server has not just closed it. */
Side *back_h1_reuse(Proxy *proxy, const Endpoint *destination, bool probe, Exchange *exchange);
