/* Turns a handler's result into the HTTP reply, with the default security headers, and hands
 * over connections that switch to another protocol. http.c sends the replies; the preview code
 * uses the upgraded connections. */
#pragma once

#include "server/http/call.h"

/* Queues the reply to `call`. If `error` is set, the reply is that error as JSON. Otherwise it
 * is the call's stream, the bytes from call_send(), or else `value`. Returns false if the
 * connection must be closed. */
bool reply_queue(Call *call, const json_t *value, const GError *error);

/* The socket of a connection that was passed to a Stream's `upgrade` function. */
int reply_upgraded_fd(const Upgraded *upgraded);

/* Closes and frees an upgraded connection. The server cannot stop until every one is closed. */
void reply_upgraded_close(Upgraded *upgraded);
