/* The HTTP/1.1 front end: one connection from the sandbox, one request at a time. */
#pragma once

#include "edge/exchange.h"
#include "edge/transport/wire.h"

/* Takes `wire`, and frees itself with it. */
void front_h1_serve(Proxy *proxy, const Endpoint *arrival, Wire *wire);
