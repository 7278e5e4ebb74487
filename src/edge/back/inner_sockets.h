/* Gets the edge a connection to a server inside the sandbox, for a port that the run has published
 * to this machine. The edge is outside the sandbox's network namespace, so it asks the sandbox's
 * init process to connect and to pass the socket out (sandbox/init/socket_service.h). dial.c calls
 * this. */
#pragma once

#include <event2/event.h>
#include <stdint.h>

typedef struct InnerSockets InnerSockets;

/* Reports the result. The callee takes `fd`, a non-blocking socket. If `fd` is -1, `cause` is the
 * errno value of the failure. */
typedef void (*InnerSocketDone)(void *owner, int fd, int cause);

/* Takes `channel`, the socket on which init serves these requests. */
InnerSockets *inner_sockets_new(struct event_base *base, int channel);

/* Asks for a connection to `port` on the sandbox's loopback. `done` is called once with `owner`,
 * later, from the event loop. */
void inner_sockets_ask(InnerSockets *sockets, uint16_t port, InnerSocketDone done, void *owner);
