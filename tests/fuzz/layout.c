#include "fuzz.h"
#include "policy/packages/locked.h"
#include "policy/packages/url_layout.h"

/* A package that a path asks for is safe to show, and is found once it is locked. */
void fuzz_one(Span input)
{
    static const char *const names[] = {"npm",        "cargo-index", "cargo-files", "pypi-index",
                                        "pypi-files", "go-proxy",    "go-sums"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        Package package;
        if (url_layout_read(url_layout_named(names[i]), input, &package) != URL_LAYOUT_PACKAGE)
            continue;
        g_autoptr(GString) line = g_string_new(NULL);
        locked_print(line, &package);
        for (size_t at = 0; at + 1 < line->len; at++)
            g_assert_true(g_ascii_isprint(line->str[at]));
        Locked *locked = locked_new();
        g_assert_false(locked_has(locked, &package));
        bool added = locked_add_lines(locked, span_of_string(line), NULL);
        g_assert_true(added == (*package.version != '\0') && locked_has(locked, &package) == added);
        locked_free(locked);
    }
}
