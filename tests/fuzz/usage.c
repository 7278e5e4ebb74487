#include "edge/agent/event_stream.h"
#include "edge/agent/usage_scan.h"
#include "fuzz.h"

/* Returns the events in `input`, which is read as AWS's event stream in pieces of `step` bytes. */
static GString *unwrap(Span input, size_t step)
{
    EventStream stream = {0};
    GString *events = g_string_new(NULL);
    for (size_t at = 0; at < input.len; at += step) {
        for (Span piece = {input.data + at, MIN(step, input.len - at)}; piece.len > 0;) {
            char out[16];
            Span taken = event_stream_take(&stream, &piece, out, sizeof out);
            g_string_append_len(events, taken.data, (gssize)taken.len);
        }
    }
    return events;
}

/* How the input is split makes no difference. */
void fuzz_one(Span input)
{
    g_autoptr(GString) at_once = unwrap(input, input.len), by_bytes = unwrap(input, 1);
    g_assert_true(g_string_equal(at_once, by_bytes));

    UsageScan whole = {0};
    UsageScan bytes = {0};
    for (size_t i = 0; i < input.len; i++)
        usage_scan_take(&bytes, &(Span){input.data + i, 1});
    while (input.len > 0)
        usage_scan_take(&whole, &input);
    g_assert_cmpmem(whole.counters, sizeof whole.counters, bytes.counters, sizeof bytes.counters);
    g_assert_cmpuint(whole.text_bytes, ==, bytes.text_bytes);
    g_assert_cmpuint(whole.depth, ==, bytes.depth);
}
