#include "edge/decide/reframe.h"
#include "fuzz.h"

/* Whole messages and control frames, as far as the input is valid. Also reframes it into `out`. */
static GString *transcribe(Span input, size_t step, GString *out)
{
    GString *said = g_string_new(NULL);
    g_autoptr(GString) message = g_string_new(NULL);
    WsParser parser = {0};
    Reframer reframer = {0};
    WsEvent event = WS_NEED_MORE;
    while (input.len > 0 && event != WS_INVALID) {
        Span in = {input.data, MIN(step, input.len)};
        input = span_skip(input, in.len);
        for (WsPiece piece; (event = ws_take(&parser, &in, &piece)) >= WS_DATA;) {
            reframe(&reframer, NULL, &piece, out);
            if (event == WS_CONTROL) {
                ws_write_frame(said, piece.opcode, true, piece.payload);
                continue;
            }
            g_string_append_len(message, piece.payload.data, (gssize)piece.payload.len);
            if (piece.ends) {
                ws_write_frame(said, piece.opcode, true, span_of_string(message));
                g_string_truncate(message, 0);
            }
        }
    }
    return said;
}

/* The messages are the same however the input is cut, and after they are reframed. */
void fuzz_one(Span input)
{
    g_autoptr(GString) reframed = g_string_new(NULL);
    g_autoptr(GString) unused = g_string_new(NULL);
    g_autoptr(GString) whole = transcribe(input, SIZE_MAX, unused);
    g_autoptr(GString) bytewise = transcribe(input, 1, reframed);
    g_autoptr(GString) again = transcribe(span_of_string(reframed), SIZE_MAX, unused);
    g_assert_true(g_string_equal(whole, bytewise) && g_string_equal(whole, again));

    WsParser client = {.from_client = true};
    size_t passed = 0;
    Span in = input;
    for (WsPiece piece; ws_take(&client, &in, &piece) >= WS_DATA;) {
        passed += piece.header.len + piece.payload.len;
        g_assert_cmpuint(passed, ==, input.len - in.len);
    }
}
