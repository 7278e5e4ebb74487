#include "../base/rows.h"
#include "tty/filter.h"
#include "tty/rules.h"

#define CSI TTY_CSI
#define OSC TTY_OSC
#define ST TTY_ST
#define DCS "\033P"
#define APC "\033_"
#define BAD "\xef\xbf\xbd"

typedef struct {
    const char *name;
    const char *in;
    const char *out; /* only in `changed` */
} Row;

static const Row passed[] = {
    {"text", "a\tb\r\n\b\a"},
    {"utf-8", "é 日本 🙂"},
    {"utf-8-with-c1-bytes-inside", "❝52;c;eA==\a"},
    {"colours", CSI "1;38;2;1;2;3m" CSI "4:3m" CSI "38:2::1:2:3m" CSI "m"},
    {"drawing", CSI "2J" CSI "3;4H" CSI "K" CSI "2;9r\0337\0338\033M\033(0q\033(B"},
    {"alternate-screen", CSI "?1049h" CSI "22;0;0t" CSI "23;0;0t" CSI "?1049l"},
    {"mouse", CSI "?1000;1006h" CSI "?1003l" CSI "?1004h"},
    {"bracketed-paste", CSI "?2004h"},
    {"synchronised-output", CSI "?2026$p" CSI "?2026h" CSI "?2026l"},
    {"keyboards", CSI "?u" CSI ">1u" CSI "=5;1u" CSI "<u" CSI ">4;2m"},
    {"cursor-shape", CSI "5 q"},
    {"questions", CSI "c" CSI ">c" CSI ">0q" CSI "6n" CSI "18t" DCS "+q544e" ST DCS "$qm" ST},
    {"colour-questions", OSC "11;?\a" OSC "10;?" ST OSC "4;1;?;2;?\a"},
    {"title", OSC "0;✳ work\a" OSC "2;" ST},
    {"link", OSC "8;id=1;https://a.test/x;y" ST "a" OSC "8;;" ST},
    {"notifications", OSC "9;done\a" OSC "777;notify;a;b\a" OSC "99;i=1:d=0:p=title;a" ST},
    {"progress", OSC "9;4;1;50\a" OSC "9;4;0;\a"},
    {"sixel", DCS "0;1q#0;2;0;0;0~-" ST},
    {"kitty-picture", APC "Ga=T,f=100,t=d,z=-1;eA==" ST APC "Ga=d" ST},
};

static const Row dropped[] = {
    {"copy", OSC "52;c;eA==\a"},
    {"copy-with-st", OSC "52;c;eA==" ST},
    {"copy-with-leading-zero", OSC "052;c;eA==\a"},
    {"copy-with-a-control-in-its-number", OSC "5\n2;c;eA==\a"},
    {"copy-with-a-number-that-wraps", OSC "4294967348;c;eA==\a"},
    {"copy-in-c1", "\302\23552;c;eA==\302\234"},
    {"copy-after-two-escapes", "\033" OSC "52;c;eA==\a"},
    {"copy-with-del-after-escape", "\033\177]52;c;eA==\a"},
    {"copy-inside-a-title", OSC "0;a" OSC "52;c;eA==\a"},
    {"copy-in-c1-inside-a-title", OSC "0;a\302\23552;c;eA==\a"},
    {"paste", OSC "52;c;?\a"},
    {"kitty-clipboard", OSC "5522;type=read;Lg==" ST},
    {"kitty-paste-events", CSI "?5522h"},
    {"kitty-transfer", OSC "5113;ac=send;id=a" ST},
    {"kitty-remote-control", DCS "@kitty-cmd{}" ST},
    {"kitty-picture-of-a-file", APC "Ga=T,t=f;L2E=" ST},
    {"kitty-picture-of-a-temporary-file", APC "Gt=d,t=t;L2E=" ST},
    {"kitty-picture-in-shared-memory", APC "Gt=s;L2E=" ST},
    {"kitty-notification-that-reports", OSC "99;i=a:a=report;a" ST},
    {"iterm-copy", OSC "1337;Copy=:eA==\a"},
    {"iterm-file", OSC "1337;File=name=eA==:eA==\a"},
    {"conemu-program", OSC "9;7;calc" ST},
    {"directory", OSC "7;file:///tmp\a"},
    {"font", OSC "50;?\a"},
    {"palette", OSC "4;2;#000000\a" OSC "10;#000000\a" OSC "11;?;#000000\a"},
    {"tmux-passthrough", DCS "tmux;\033" OSC "0;a\033" ST ST},
    {"screen-passthrough", DCS OSC "52;c;eA==\a" ST},
    {"tmux-control-mode", DCS "1000p" ST},
    {"defining-keys", DCS "1;1|17/61" ST},
    {"question-that-is-echoed", DCS "$qy" ST DCS "+qy" ST},
    {"other-strings", "\033^a" ST "\033Xa" ST APC "a" ST},
    {"printing", CSI "5i" CSI "?5i" CSI "i"},
    {"title-report", CSI "21t" CSI "20t" CSI "021t" CSI "18;21t" CSI "22;0;21t"},
    {"title-report-in-c1", "\302\23321t"},
    {"moving-the-window", CSI "3;0;0t" CSI "8;1;1t"},
    {"screen-checksum", CSI "1;1;1;1;1;1*y"},
    {"answerback", "\005"},
    {"8-bit-replies", "\033 G" CSI "62;2\"p"},
    {"vt52", CSI "?2l\033Z"},
    {"leaving-utf-8", "\033%@"},
    {"locking-the-keyboard", CSI "2h"},
    {"win32-keys", CSI "?9001h"},
    {"malformed-control", CSI "1?2m" CSI "1 !m"},
    {"unfinished", OSC "0;a"},
};

static const Row changed[] = {
    {"zmodem", "**\030B00", "**B00"},
    {"cancelled-string", OSC "52;c;\030a" OSC "0;\032b", "ab"},
    {"cancelled-control", CSI "2\0301t", "1t"},
    {"string-cancelled-by-a-sequence", OSC "0;a" CSI "1mb", CSI "1mb"},
    {"halves-around-a-dropped-sequence", "\033" CSI "5i]52;c;eA==\a", "]52;c;eA==\a"},
    {"control-inside-a-control", CSI "1\nm", "\n" CSI "1m"},
    {"control-inside-a-title", OSC "0;a\r\005b\a", OSC "0;ab\a"},
    {"allowed-c1", "\302\2331m", CSI "1m"},
    {"bare-c1", "\23552;c;eA==\234", BAD "52;c;eA==" BAD},
    {"bare-c1-inside-a-title", OSC "0;\234\a", OSC "0;" BAD "\a"},
    {"overlong-escape", "\300\233]", BAD BAD "]"},
    {"character-cut-by-a-sequence", "\346\227" CSI "m", BAD CSI "m"},
    {"character-cut-by-another", "\346é", BAD "é"},
    {"surrogate", "\355\240\200", BAD BAD BAD},
    {"one-mode-of-several", CSI "?5522;25;2;7l", CSI "?25;7l"},
};

static const Row with_copying[] = {
    {"copy", OSC "52;c;eA==\a", OSC "52;c;eA==\a"},
    {"copy-in-lines", OSC "52;;eA\n==" ST, OSC "52;;eA==" ST},
    {"paste", OSC "52;c;?\a", ""},
    {"paste-after-data", OSC "52;c;eA==;?\a", ""},
    {"paste-with-no-selection", OSC "52;?\a", ""},
    {"kitty-clipboard", OSC "5522;type=read;Lg==" ST, ""},
};

static char *filtered(Span in, size_t piece_bytes, bool allows_copy)
{
    g_autoptr(TtyFilter) filter = tty_filter_new(allows_copy);
    GString *out = g_string_new(NULL);
    for (size_t at = 0; at < in.len; at += piece_bytes)
        tty_filter_take(filter, (Span){in.data + at, MIN(piece_bytes, in.len - at)}, out);
    return g_string_free(out, FALSE);
}

static void check(const char *in, const char *wanted, bool allows_copy)
{
    for (size_t piece_bytes = 1; piece_bytes <= strlen(in); piece_bytes++) {
        g_autofree char *out = filtered(span_of(in), piece_bytes, allows_copy);
        g_assert_cmpstr(out, ==, wanted);
    }
}

static void check_passed(const void *row)
{
    check(((const Row *)row)->in, ((const Row *)row)->in, false);
}

static void check_dropped(const void *row)
{
    check(((const Row *)row)->in, "", false);
}

static void check_changed(const void *row)
{
    check(((const Row *)row)->in, ((const Row *)row)->out, false);
}

static void check_with_copying(const void *row)
{
    check(((const Row *)row)->in, ((const Row *)row)->out, true);
}

typedef struct {
    const char *name;
    const char *introducer, *start, *end, *terminator;
    size_t limit; /* of what lies between the introducer and the terminator */
} LimitRow;

static const LimitRow limits[] = {
    {"control", CSI, "", "m", "", TTY_CONTROL_BYTES_MAX},
    {"title", OSC, "0;", "", ST, TTY_TEXT_BYTES_MAX},
    {"picture", APC, "Ga=T;", "", ST, TTY_STRING_BYTES_MAX},
};

static void check_limit(const void *data)
{
    const LimitRow *row = data;
    for (size_t over = 0; over <= 1; over++) {
        g_autofree char *filler =
            g_strnfill(row->limit + over - strlen(row->start) - strlen(row->end), '0');
        g_autofree char *in = g_strconcat(row->introducer, row->start, filler, row->end,
                                          row->terminator, "after", NULL);
        g_autofree char *out = filtered(span_of(in), 4096, false);
        g_assert_true(g_str_equal(out, over ? "after" : in));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_ROWS("/filter/passed", passed, check_passed);
    ADD_ROWS("/filter/dropped", dropped, check_dropped);
    ADD_ROWS("/filter/changed", changed, check_changed);
    ADD_ROWS("/filter/with-copying", with_copying, check_with_copying);
    ADD_ROWS("/filter/limit", limits, check_limit);
    return g_test_run();
}
