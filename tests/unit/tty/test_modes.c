#include "../base/rows.h"
#include "tty/filter.h"

#define CSI TTY_CSI

typedef struct {
    const char *name;
    const char *output;
    const char *reset;
} Row;

static const Row rows[] = {
    {"nothing", "a", ""},
    {"all-undone", CSI "?1049;1000h" CSI "1m" CSI ">1u" CSI "<u" CSI "m" CSI "?1000;1049l", ""},
    {"full-reset", CSI "?1049;1000h\033c", ""},
    {"hidden-cursor", CSI "?25l", CSI "?25h"},
    {"one-mouse-mode-replaces-another", CSI "?1000h" CSI "?1003h", CSI "?1003l"},
    {"frozen-screen", CSI "?2026h", CSI "?2026l"},
    {"concealed-text", CSI "8m", CSI "0m"},
    {"line-drawing", "\033(0", "\033(B\017"},
    {"open-link", TTY_OSC "8;;a\a", TTY_OSC "8;;" TTY_ST},
    {"region", CSI "2;3r", "\0337" CSI "r\0338"},
    {"other-keys", CSI ">4;2m", CSI ">4;0m"},
    {"keyboard-set-in-place", CSI "=9u", CSI "=0u"},
    {"keyboard-of-each-screen", CSI ">1u" CSI "?1049h" CSI ">1u" CSI ">3u",
     CSI "<2u" CSI "?1049l" CSI "<1u"},
};

static char *reset_after(TtyFilter *filter, const char *output)
{
    g_autoptr(GString) passed = g_string_new(NULL);
    tty_filter_take(filter, span_of(output), passed);
    GString *reset = g_string_new(NULL);
    tty_modes_append_reset(tty_filter_modes(filter), reset);
    return g_string_free(reset, FALSE);
}

static void check_reset(const void *data)
{
    const Row *row = data;
    g_autoptr(TtyFilter) filter = tty_filter_new(false);
    g_autofree char *reset = reset_after(filter, row->output);
    g_assert_cmpstr(reset, ==, row->reset);
}

/* A second filter stands in for the terminal. */
static void test_borrowing_and_returning(void)
{
    const char *output = CSI "?1;1002;1006;2004h" CSI "?7l" CSI ">4;2m" CSI ">1u" CSI "2;9r";
    g_autoptr(TtyFilter) filter = tty_filter_new(false), terminal = tty_filter_new(false);
    g_autofree char *before = reset_after(filter, output);
    g_autoptr(GString) own = g_string_new(output);
    tty_modes_append_borrow(tty_filter_modes(filter), own);
    g_autofree char *during = reset_after(terminal, own->str);
    g_assert_cmpstr(during, ==, CSI "<1u" CSI "?1049l" CSI "<1u" CSI "?2004l");
    tty_modes_append_return(tty_filter_modes(filter), g_string_truncate(own, 0));
    g_autofree char *after = reset_after(terminal, own->str);
    g_assert_cmpstr(after, ==, before);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/modes/reset", rows, check_reset);
    g_test_add_func("/modes/borrowing-and-returning", test_borrowing_and_returning);
    return g_test_run();
}
