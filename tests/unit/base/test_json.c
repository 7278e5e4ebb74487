#include "base/json.h"

static void test_foreign(void)
{
    static const char *const rows[][2] = {
        {"[\"a\\u0000b\"]", "a\uFFFDb"},
        {"[\"\\ud83d\\ude00\"]", "\U0001F600"},
        {"[\"\\ud83d.\\uDE00\"]", "\uFFFD.\uFFFD"},
        {"[\"\\ud83d\\ud83d\\ude00\"]", "\uFFFD\U0001F600"},
        {"[\"\\\\u0000\"]", "\\u0000"},
        {"[\"\\ud8", NULL},
        {"[\"\\", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autoptr(json_t) list = json_parse_foreign(span_of(rows[i][0]), 0);
        g_assert_cmpstr(json_string_value(json_array_get(list, 0)), ==, rows[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/json/foreign", test_foreign);
    return g_test_run();
}
