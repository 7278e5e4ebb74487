/* Makes one upstream connection: resolves the name, checks each address, connects to one that it
 * checked, and verifies the server; or has a parent proxy connect. No byte of a request is sent
 * before all that is done. */
#pragma once

#include "edge/decide/decision.h"
#include "edge/proxy.h"
#include "edge/transport/wire.h"

typedef struct Dial Dial;

/* Takes `wire`. If that is NULL, `refusal`, which is borrowed, says why. */
typedef void (*DialDone)(void *owner, Wire *wire, const Refusal *refusal);

/* `done` is called once, later, from the event loop, and that is the end of the dial. */
Dial *dial_start(Proxy *proxy, const Endpoint *destination, DialDone done, void *owner);

void dial_cancel(Dial *dial);

/* The same for the far end of a tunnel, with no TLS. It cannot be cancelled. */
void dial_tunnel(Proxy *proxy, const Tunnel *tunnel, const Host *host, DialDone done, void *owner);

/* For when the loop has ended. Their names have left the machine, so their owners must hear of the
 * failure, and record it. */
void dial_abandon_all(Proxy *proxy);
