/* From what a handler has left in its call to the reply on the wire. */
#pragma once

#include "server/http/call.h"

/* Queues the refusal if there is an `error`, and else the call's stream, its bytes or `value`.
 * False if the connection is to be closed. */
bool reply_queue(Call *call, const json_t *value, const GError *error);

/* Each that a stream's `upgrade` was given must be closed before the server stops. */
int reply_upgraded_fd(const Upgraded *upgraded);
void reply_upgraded_close(Upgraded *upgraded);
