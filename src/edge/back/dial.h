/* Makes one connection from the edge to an upstream server, for an exchange, a tunnel or a token
 * refresh. The caller has already checked the host's name against the rules. DNS answers and the
 * server are untrusted. A dial goes through these steps, each driven by the event loop:
 *
 * 1. Choose the next hop: the host itself, a --connect-to mapping, or a parent proxy (parent.h).
 * 2. Look up that name. Drop addresses that are not public, unless the user chose the hop.
 * 3. Connect to the addresses that remain, one at a time. The name is never looked up again, so DNS
 *    cannot swap in another address after the check.
 * 4. If the hop is a parent proxy, ask it for a tunnel with CONNECT.
 * 5. For TLS, shake hands and verify the server's certificate for the host's name.
 *
 * The caller gets the connection only after all that, so no byte of a request can leave earlier. */
#pragma once

#include "edge/decide/decision.h"
#include "edge/proxy.h"
#include "edge/transport/wire.h"

typedef struct Dial Dial;

/* Reports the end of a dial. The callee takes `wire`, the new connection. If `wire` is NULL, the
 * dial failed and `refusal`, which is borrowed, says why. */
typedef void (*DialDone)(void *owner, Wire *wire, const Refusal *refusal);

/* Starts to connect to `destination`. `done` is called once with `owner`, later, from the event
 * loop. The Dial is freed after that call. */
Dial *dial_start(Proxy *proxy, const Endpoint *destination, DialDone done, void *owner);

/* Frees a dial that has not finished. Its `done` is never called. */
void dial_cancel(Dial *dial);

/* Connects the far end of `tunnel`, with no TLS, and calls `done` as dial_start() does. That end is
 * `host` for a tunnel to another machine, and otherwise a port of this machine or of the sandbox.
 * This kind of dial cannot be cancelled. */
void dial_tunnel(Proxy *proxy, const Tunnel *tunnel, const Host *host, DialDone done, void *owner);

/* Fails every dial to another machine that is still under way; call it after the event loop has
 * ended. Their host names have already gone out in DNS queries, so their owners must log them. */
void dial_abandon_all(Proxy *proxy);
