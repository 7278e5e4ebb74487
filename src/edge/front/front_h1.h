/* The HTTP/1.1 front end. It serves one connection from a client in the sandbox: it reads one
 * request at a time, starts an exchange (edge/exchange.h) for it, and writes back the response.
 * inbound.c hands it the connection, after any TLS handshake. The client is untrusted. */
#pragma once

#include "edge/exchange.h"
#include "edge/transport/wire.h"

/* Takes `wire`, and frees it when the connection ends. `arrival` is the port and TLS server name
 * that the client connected to. */
void front_h1_serve(Proxy *proxy, const Endpoint *arrival, Wire *wire);
