#include "edge/agent/usage_scan.h"
#include "fuzz.h"

/* How the input is split makes no difference. */
void fuzz_one(Span input)
{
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
