/* The server's end of the conduits to threads (relay/frame.h). Workers make them, and one that has
 * carried a whole answer is kept for a while for the next request. */
#pragma once

#include "relay/frame.h"
#include "server/http/call.h"

typedef struct PreviewTunnel PreviewTunnel;

/* Has the call, which is a worker's, become one. */
json_t *preview_tunnel_accept(Call *call, GError **error);

/* One to the worker that has this run, which is summoned if need be. */
PreviewTunnel *preview_tunnel_take(Call *call, const json_t *run, GError **error);

bool preview_tunnel_send(PreviewTunnel *tunnel, Span frames);

/* The payload is valid until the next call. FRAME_NONE if none came within a second. */
FrameKind preview_tunnel_next(PreviewTunnel *tunnel, Span *payload);

/* Once frames have ended: its socket, and what has been read from that. */
int preview_tunnel_fd(const PreviewTunnel *tunnel);
Span preview_tunnel_rest(const PreviewTunnel *tunnel);

/* Keeps it if its last frame ended an answer, and otherwise closes it. */
void preview_tunnel_release(PreviewTunnel *tunnel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PreviewTunnel, preview_tunnel_release)

/* Closes those that have been kept for long, or once the server is stopping all. */
void preview_tunnel_sweep(Server *server);
