#include "../base/rows.h"
#include "tty/keys.h"

#define CSI TTY_CSI

typedef struct {
    const char *name;
    const char *in;
    const char *keys; /* with <N> for an escape key of N bytes */
} Row;

static const Row rows[] = {
    {"typing", "ab\r", "ab\r"},
    {"escape-key", "a\035b", "a<1>b"},
    {"after-esc", "\033\035", "<1>"},
    {"after-alt-bracket", "\033]a\035b", "<1>b"},
    {"kitty", CSI "93;5u", "<7>"},
    {"kitty-press", CSI "93;5:1u", "<9>"},
    {"kitty-release", CSI "93;5:3u", ""},
    {"kitty-with-num-lock", CSI "93;133u", "<9>"},
    {"kitty-on-another-layout", CSI "1098::93;5u", "<13>"},
    {"kitty-without-ctrl", CSI "93u" CSI "93;1u", ""},
    {"kitty-with-alt-too", CSI "93;7u", ""},
    {"kitty-another-key", CSI "99;5u", ""},
    {"modify-other-keys", CSI "27;5;93~", "<10>"},
    {"modify-another-key", CSI "27;5;94~", ""},
    {"paste", CSI "200~y\r\035" CSI "93;5u" CSI "201~a\035", "a<1>"},
    {"paste-that-ends-in-a-sequence", CSI "200~" CSI "M" CSI "201~a", "a"},
    {"cursor-keys", CSI "A\033OAa", "a"},
    {"device-attributes", CSI "?62;4c" CSI ">1;2;0ca", "a"},
    {"cursor-position", CSI "93;5Ra", "a"},
    {"keyboard-flags", CSI "?93;5ua", "a"},
    {"mode-report", CSI "?2026;2$ya", "a"},
    {"colour", TTY_OSC "11;rgb:dd/aa/bb\a" TTY_OSC "10;rgb:1/1/1" TTY_ST "a", "a"},
    {"version", "\033P>|tmux 3.3a" TTY_ST "\033_Gi=1;OK" TTY_ST "a", "a"},
    {"reply-after-alt-o", "\033O" CSI "0na", "a"},
    {"focus", CSI "I" CSI "Oa", "a"},
    {"mouse", CSI "<0;1;1Ma", "a"},
    {"x10-mouse", CSI "M y\035a", "a"},
};

static void check(const void *data)
{
    const Row *row = data;
    TtyKeys keys = {TTY_DEFAULT_ESCAPE_KEY};
    g_autoptr(GString) seen = g_string_new(NULL);
    for (const char *byte = row->in; *byte; byte++) {
        TtyKey key = tty_keys_take(&keys, *byte);
        if (key == TTY_KEY_TYPED)
            g_string_append_c(seen, *byte);
        else if (key == TTY_KEY_ESCAPE)
            g_string_append_printf(seen, "<%zu>", keys.length);
    }
    g_assert_cmpstr(seen->str, ==, row->keys);
}

typedef struct {
    const char *name;
    int key;
} NameRow;

static const NameRow names[] = {
    {"ctrl-]", 0x1d}, {"Ctrl-Q", 0x11}, {"none", 0},    {"ctrl-m", -1},
    {"ctrl-[", -1},   {"ctrl-", -1},    {"alt-]]", -1}, {"ctrl-qq", -1},
};

static void check_name(const void *data)
{
    const NameRow *row = data;
    g_assert_cmpint(tty_keys_parse_name(row->name), ==, row->key);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/keys/input", rows, check);
    ADD_ROWS("/keys/name", names, check_name);
    return g_test_run();
}
