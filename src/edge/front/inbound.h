/* A new connection from the sandbox to an allowed port, however it was carried here: tells TLS from
 * plain HTTP, shakes hands, and passes it to a front end; or, by its server name, to a relay. */
#pragma once

#include "edge/proxy.h"
#include "edge/transport/wire.h"

/* Takes `wire`. `port` is the one that the client connected to. */
void inbound_serve(Proxy *proxy, Wire *wire, uint16_t port);
