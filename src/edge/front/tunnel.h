/* Carries a connection that the policy allows as a tunnel (a Tunnel). The edge logs it once,
 * connects the far end, and then copies bytes both ways without reading them. So no rule on paths
 * applies, and no credential is added. listeners.c and inbound.c call this. */
#pragma once

#include "edge/proxy.h"
#include "edge/transport/wire.h"

/* Takes `wire`, the client's connection. `host` is the server to reach if `tunnel` leads to another
 * machine, and is otherwise ignored. */
void tunnel_serve(Proxy *proxy, Wire *wire, const Tunnel *tunnel, const Host *host);
