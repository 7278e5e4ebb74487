/* The HTTP/2 front end: one connection from the sandbox, with an exchange for each stream. */
#pragma once

#include "edge/exchange.h"
#include "edge/transport/wire.h"

/* Takes `wire`, and frees itself with it. */
void front_h2_serve(Proxy *proxy, const Endpoint *arrival, Wire *wire);
