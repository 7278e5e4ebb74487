/* Writes a WebSocket server's messages afresh, scrubbed. No I/O.
 *
 * What is held back of one fragment has to follow any control frame that comes next, so frames
 * cannot keep their sizes; RFC 6455 section 5.4 lets an intermediary change them. Output always
 * ends with a whole frame. */
#pragma once

#include "base/scrub.h"
#include "http/websocket.h"

/* Starts zeroed. */
typedef struct {
    ScrubStream scrubbing;
    bool in_message;
} Reframer;

/* Appends the frames for a piece that ws_take() gave. `scrubs` may be NULL. */
void reframe(Reframer *reframer, const GPtrArray *scrubs, const WsPiece *piece, GString *out);

void reframer_clear(Reframer *reframer);
