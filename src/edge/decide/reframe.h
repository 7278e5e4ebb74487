/* Writes a WebSocket server's messages into new frames for the client in the sandbox, and scrubs
 * them: any real credential is overwritten. exchange.c calls it. The server is untrusted. No I/O.
 *
 * The end of a fragment is held back if it could be the start of a secret. A control frame may come
 * before the next fragment, so frames cannot keep their sizes; RFC 6455 section 5.4 lets an
 * intermediary change them. The output always ends with a whole frame. */
#pragma once

#include "base/scrub.h"
#include "http/websocket.h"

/* The state for one WebSocket. Starts zeroed. */
typedef struct {
    ScrubStream scrubbing;
    bool in_message;
} Reframer;

/* Appends to `out` the frames for `piece`, which ws_take() gave. `scrubs`, of Scrub, are the
 * secrets to hide, and may be NULL. */
void reframe(Reframer *reframer, const GPtrArray *scrubs, const WsPiece *piece, GString *out);

void reframer_clear(Reframer *reframer);
