/* A run's events on the wire, as docs/api.md has them. `postern ui` sends them too. */
#pragma once

#include "server/http/call.h"

/* Takes `members`, which has the "time". `data` is untrusted, and is as in server/runs/events.h. */
void sse_append(GString *piece, json_int_t id, const char *type, json_t *members, Span data);

/* Puts a comment in an empty piece after a long silence. False if it is still empty. */
bool sse_keep_alive(GString *piece, gint64 *spoke_us);

/* Where the reader wants to go on from; 0 for the start. */
bool sse_read_last_id(const Call *call, gint64 *id, GError **error);
