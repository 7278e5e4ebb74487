#include "gate/secrets/decode.h"
#include "fuzz.h"
#include "gate/secrets/scanner.h"

static void check_hit(const ScanHit *hit, void *len)
{
    g_assert_true(hit->start < hit->end && hit->end <= *(size_t *)len);
}

/* A view is in proportion to its input, is the same with origins, and they lie in the input. */
void fuzz_one(Span input)
{
    g_autoptr(GString) view = g_string_new(NULL);
    g_autoptr(GString) traced = g_string_new(NULL);
    for (ViewKind kind = 0; kind < VIEW_COUNT; kind++) {
        g_autoptr(GArray) origins = g_array_new(FALSE, FALSE, sizeof(guint32));
        decode_view(kind, input, view, NULL);
        decode_view(kind, input, traced, origins);
        g_assert_true(g_string_equal(view, traced));
        g_assert_cmpuint(view->len, <=, input.len * 9);
        g_assert_cmpuint(origins->len, ==, view->len);
        for (guint i = 0; i < origins->len; i++)
            g_assert_cmpuint(g_array_index(origins, guint32, i), <=, input.len);
    }
    static Scanner *scanner;
    scanner = scanner ?: scanner_new(NULL, NULL);
    g_assert_true(scanner_scan(scanner, input, check_hit, &input.len, NULL));
}
