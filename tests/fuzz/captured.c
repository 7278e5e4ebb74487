#include "workspace/captured.h"
#include "base/git.h"
#include "fuzz.h"

static void check_result(const CapturedResult *result)
{
    g_assert_true(!result->tip || git_is_object_id(span_of(result->tip)));
    g_assert_true(!result->kind == !result->name);
}

/* Whatever capture reports, only an id is ever given to git as a commit. */
void fuzz_one(Span input)
{
    g_autoptr(Captured) captured =
        captured_parse(g_string_new_len(input.data, (gssize)input.len), NULL);
    if (!captured)
        return;
    check_result(&captured->change);
    for (guint i = 0; i < captured->others->len; i++)
        check_result(&g_array_index(captured->others, CapturedResult, i));
    for (guint i = 0; i < captured->fetched->len; i++)
        g_assert_true(
            git_is_object_id(span_of(g_array_index(captured->fetched, CapturedLine, i).value)));
}
