/* Connections to what a run has published, made inside on request; see sandbox/init/exec_service.h.
 */
#pragma once

#include <event2/event.h>
#include <stdint.h>

typedef struct InnerSockets InnerSockets;

/* Takes `fd`, which does not block; or is -1, with `cause` an errno value. */
typedef void (*InnerSocketDone)(void *owner, int fd, int cause);

/* Takes `channel`. */
InnerSockets *inner_sockets_new(struct event_base *base, int channel);

/* `done` is called once, later, from the event loop. */
void inner_sockets_ask(InnerSockets *sockets, uint16_t port, InnerSocketDone done, void *owner);
