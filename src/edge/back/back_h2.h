/* The HTTP/2 back end: a connection to an upstream server, with one stream for each exchange
 * (edge/exchange.h) that is using it. A connection serves one host name only, although RFC 9113
 * section 9.1.1 would allow more. The exchange calls these functions through its BackEnd table. The
 * server is untrusted. */
#pragma once

#include "edge/exchange.h"
#include "edge/transport/wire.h"

/* Starts HTTP/2 on a new connection to `destination`, and returns a stream for `exchange`. Takes
 * `wire`. The connection and its streams free themselves when they end. */
Side *back_h2_new(Proxy *proxy, const Endpoint *destination, Wire *wire, Exchange *exchange);

/* Returns a new stream for `exchange` on an open connection to exactly this destination, or NULL if
 * none has room. Set `probe` for a request that cannot safely be sent twice: an idle connection is
 * then read first, to make sure that the server is not closing it. */
Side *back_h2_reuse(Proxy *proxy, const Endpoint *destination, bool probe, Exchange *exchange);
