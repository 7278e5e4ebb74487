#include "../unit/edge/transcript.h"
#include "fuzz.h"

/* How input is split changes nothing, and what the codec writes it reads back as the same. */
void fuzz_one(Span input)
{
    for (Reading reading = READ_REQUESTS; reading <= READ_RESPONSES_TO_HEAD; reading++) {
        g_auto(Transcript) whole = transcribe(reading, input, input.len, 1);
        g_auto(Transcript) split = transcribe(reading, input, 0, 1 + input.len % 7);
        g_assert_true(g_string_equal(whole.written, split.written));
        g_assert_cmpstr(whole.problem, ==, split.problem);

        g_auto(Transcript) again = transcribe(reading, span_of_string(whole.written), SIZE_MAX, 1);
        /* The writer adds its own fields for the framing. */
        if (g_strcmp0(again.problem, "there are over 200 fields") == 0)
            continue;
        g_assert_cmpstr(again.problem, ==, NULL);
        g_assert_true(g_string_equal(whole.written, again.written));
    }
}
