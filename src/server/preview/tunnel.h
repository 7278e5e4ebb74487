/* The server's end of the preview tunnels, which carry browsers' requests to a web application
 * inside a thread. relay/frame.h describes what passes through them; the frames that come back
 * are untrusted.
 *
 * Workers listen on no port, so the server stores a tunnel request for the run, and the worker
 * then opens an HTTP connection to the server and upgrades it. A tunnel carries one request at a
 * time. After a complete response it is kept for a while, for the next request. */
#pragma once

#include "relay/frame.h"
#include "server/http/call.h"

typedef struct PreviewTunnel PreviewTunnel;

/* The handler for a worker's request to open a tunnel. Upgrades the connection, and keeps it for
 * preview_tunnel_take(). */
json_t *preview_tunnel_accept(Call *call, GError **error);

/* Returns a tunnel to the worker that has `run`, a database row. If none is free, asks the
 * worker for one and waits. Refuses with 503 if none comes in time. */
PreviewTunnel *preview_tunnel_take(Call *call, const json_t *run, GError **error);

/* Writes encoded frames. Returns false if the tunnel breaks or stalls, or if the server is
 * stopping. */
bool preview_tunnel_send(PreviewTunnel *tunnel, Span frames);

/* Reads the next frame, and sets *payload, which is valid until the next call. Returns
 * FRAME_NONE if no frame comes within a second, and FRAME_FAILED if the connection has ended. */
FrameKind preview_tunnel_next(PreviewTunnel *tunnel, Span *payload);

/* For use after a 101 response, when the tunnel carries raw bytes: its socket, and the bytes
 * that have already been read past the last frame. */
int preview_tunnel_fd(const PreviewTunnel *tunnel);
Span preview_tunnel_rest(const PreviewTunnel *tunnel);

/* Gives the tunnel up. It is kept for reuse if its last frame ended a response, and is otherwise
 * closed. */
void preview_tunnel_release(PreviewTunnel *tunnel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PreviewTunnel, preview_tunnel_release)

/* Closes the tunnels that have been unused for too long, or all unused ones if the server is
 * stopping. */
void preview_tunnel_sweep(Server *server);
