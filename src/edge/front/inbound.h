/* Takes a new connection from the sandbox to an allowed web port, and finds out what it speaks. For
 * TLS, the edge shakes hands in the server's place. The connection then goes to the HTTP/1.1 or the
 * HTTP/2 front end. If the TLS server name is one that the policy tunnels, the connection goes to
 * tunnel.h instead, still encrypted. listeners.c calls this. The client is untrusted. */
#pragma once

#include "edge/proxy.h"
#include "edge/transport/wire.h"

/* Takes `wire`. `port` is the one that the client connected to. */
void inbound_serve(Proxy *proxy, Wire *wire, uint16_t port);
