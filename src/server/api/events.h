/* Formats a run's events as server-sent events (SSE), as docs/api.md describes. The server and
 * `postern ui` both stream events with these functions. `piece` is the next part of the streamed
 * reply. */
#pragma once

#include "server/http/call.h"

/* Appends one event to `piece`. `members` is an object with the event's "time" and any other
 * members, and is taken over. `type` and `data` are as in server/runs/events.h. `data` is
 * untrusted, and is escaped so that it cannot pass for another event. */
void sse_append(GString *piece, json_int_t id, const char *type, json_t *members, Span data);

/* Keeps an idle stream open: if `piece` is empty and nothing has been sent for a while, appends
 * an SSE comment. *spoke_us is the monotonic time of the last send, and is updated. Returns
 * whether `piece` has anything to send. */
bool sse_keep_alive(GString *piece, gint64 *spoke_us);

/* Sets *id to the id of the last event that the client has, from Last-Event-ID or the "after"
 * parameter. With neither, *id is 0, and the stream starts at the beginning. */
bool sse_read_last_id(const Call *call, gint64 *id, GError **error);
