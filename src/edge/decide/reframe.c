#include "edge/decide/reframe.h"

static void write_data(Reframer *reframer, WsOpcode opcode, Span payload, bool ends, GString *out)
{
    if (payload.len == 0 && !ends)
        return;
    ws_write_frame(out, reframer->in_message ? WS_CONTINUATION : opcode, ends, payload);
    reframer->in_message = !ends;
}

void reframe(Reframer *reframer, const GPtrArray *scrubs, const WsPiece *piece, GString *out)
{
    if (piece->opcode >= WS_CLOSE) {
        g_autoptr(GString) text = g_string_new_len(piece->payload.data, (gssize)piece->payload.len);
        if (scrubs)
            scrub_text(scrubs, text);
        ws_write_frame(out, piece->opcode, true, span_of_string(text));
        return;
    }
    Span payload = piece->payload;
    if (scrubs && piece->ends)
        payload = scrub_stream_take_last(&reframer->scrubbing, scrubs, payload);
    else if (scrubs)
        payload = scrub_stream_take(&reframer->scrubbing, scrubs, payload);
    write_data(reframer, piece->opcode, payload, piece->ends, out);
}

void reframer_clear(Reframer *reframer)
{
    scrub_stream_clear(&reframer->scrubbing);
}
