/* The HTTP/2 front end. It serves one connection from a client in the sandbox, and starts an
 * exchange (edge/exchange.h) for each stream. inbound.c hands it the connection, after a TLS
 * handshake that chose HTTP/2. The client is untrusted. */
#pragma once

#include "edge/exchange.h"
#include "edge/transport/wire.h"

/* Takes `wire`, and frees it when the connection ends. `arrival` is the port and TLS server name
 * that the client connected to. */
void front_h2_serve(Proxy *proxy, const Endpoint *arrival, Wire *wire);
