/* The server's end of the conduits to threads (relay/frame.h). Workers make them, and one that has
 * carried a whole answer is kept for a while for the next request. */
#pragma once

#include "relay/frame.h"
#include "server/http/call.h"

typedef struct Conduit Conduit;

/* Has the call, which is a worker's, become one. */
json_t *conduit_accept(Call *call, GError **error);

/* One to the worker that has this run, which is summoned if need be. */
Conduit *conduit_take(Call *call, const json_t *run, GError **error);

bool conduit_send(Conduit *conduit, Span frames);

/* The payload is valid until the next call. FRAME_NONE if none came within a second. */
FrameKind conduit_next(Conduit *conduit, Span *payload);

/* Once frames have ended: its socket, and what has been read from that. */
int conduit_fd(const Conduit *conduit);
Span conduit_rest(const Conduit *conduit);

/* Keeps it if its last frame ended an answer, and otherwise closes it. */
void conduit_release(Conduit *conduit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conduit, conduit_release)

/* Closes those that have been kept for long, or once the server is stopping all. */
void conduit_sweep(Server *server);
