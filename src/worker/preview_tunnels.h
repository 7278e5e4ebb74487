/* The worker's end of preview tunnels, through which the server passes a browser's requests to a
 * web application inside one thread's sandbox. A worker listens on no port, so the server asks for
 * a tunnel in its reply to a report, and the worker then connects to the server.
 *
 * Each tunnel has a POSIX thread, which only copies bytes between the server and a postern-relay
 * process. That confined process parses the application's untrusted responses (relay/frame.h). */
#pragma once

#include "worker/worker.h"

typedef struct PreviewTunnels PreviewTunnels;

/* Returns an empty set of tunnels for the thread `id`. They will authenticate with `lease`. */
PreviewTunnels *preview_tunnels_new(const Worker *worker, const char *id, const char *lease);

/* Starts a tunnel for each item of `requests`, and does not wait for it. `requests` is the
 * "summons" list of a report's reply (protocol.h), or NULL. Requests beyond the limit on a thread's
 * open tunnels are dropped. */
void preview_tunnels_open(PreviewTunnels *tunnels, const json_t *requests);

/* When a server last sent anything through any of the tunnels, by the monotonic clock; or 0. */
gint64 preview_tunnels_used_us(PreviewTunnels *tunnels);

/* Closes every tunnel, and waits until their POSIX threads have ended. */
void preview_tunnels_free(PreviewTunnels *tunnels);
