/* The HTTP/1.1 back end: a connection to an upstream server, which sends the request of one
 * exchange (edge/exchange.h) at a time and passes back the response. Between exchanges the
 * connection waits in a pool. The exchange calls these functions through its BackEnd table. The
 * server is untrusted. */
#pragma once

#include "edge/exchange.h"
#include "edge/transport/wire.h"

/* Makes a back end for `exchange` from a new connection to `destination`. Takes `wire`. The back
 * end frees itself when the connection ends. */
Side *back_h1_new(Proxy *proxy, const Endpoint *destination, Wire *wire, Exchange *exchange);

/* Gives `exchange` an idle connection to exactly this destination, or returns NULL if there is
 * none. Set `probe` for a request that cannot safely be sent twice: the socket is then read first,
 * to make sure that the server has not just closed it. */
Side *back_h1_reuse(Proxy *proxy, const Endpoint *destination, bool probe, Exchange *exchange);
