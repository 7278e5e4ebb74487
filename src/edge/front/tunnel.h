/* A connection that a Tunnel grants: recorded once, and then copied both ways unread. */
#pragma once

#include "edge/proxy.h"
#include "edge/transport/wire.h"

/* Takes `wire`. `host` is the one to reach, if the tunnel is remote. */
void tunnel_serve(Proxy *proxy, Wire *wire, const Tunnel *tunnel, const Host *host);
