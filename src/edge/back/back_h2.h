/* The HTTP/2 back end: one upstream connection, which exchanges with its destination share. */
#pragma once

#include "edge/exchange.h"
#include "edge/transport/wire.h"

/* As in back_h1.h. A connection is never shared with another name (RFC 9113 section 9.1.1). */
Side *back_h2_new(Proxy *proxy, const Endpoint *destination, Wire *wire, Exchange *exchange);
Side *back_h2_reuse(Proxy *proxy, const Endpoint *destination, bool probe, Exchange *exchange);
