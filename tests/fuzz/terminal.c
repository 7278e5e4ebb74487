/* The input is a run's output. Its first byte picks the size of the pieces, and whether copying is
 * allowed. What passes is checked against a list of what is forbidden, which shares no code with
 * the filter's list of what is allowed. */
#include "fuzz.h"
#include "tty/filter.h"
#include "tty/keys.h"

static const char forbidden[] =
    /* Other controls than those for text; and any C1 control. */
    "[\\x00-\\x06\\x10-\\x1a\\x1c-\\x1f\\x7f-\\x9f]"
    /* An ESC that is not the start of a whole sequence. */
    "|\\e(?![]P_k][^\\x00-\\x1f]*(?:\\a|\\e\\\\)|\\[[0-?]*[ -/]?[@-~]|[()*+#%]?[0-9=>A-M\\\\cg])"
    /* Reading the clipboard, transfers, and the like. */
    "|\\e\\]0*(?:52[^\\a\\e]*\\?|(?:5522|5113|1337|50|7)(?![0-9])|9;(?!4)[0-9])"
    "|\\eP(?![$+]q|[0-9;]*q)|\\e_(?!G)|\\e_G(?:[^;\\e]*,)?t=[^d]"
    /* Printing, and reports of the title. */
    "|\\e\\[[0-?]*i|\\e\\[(?:[0-9]*;)*0*2[01](?:;[0-9]*)*t";

static GString *filtered(Span input, size_t piece_bytes, bool allows_copy)
{
    g_autoptr(TtyFilter) filter = tty_filter_new(allows_copy);
    GString *out = g_string_new(NULL);
    for (size_t at = 0; at < input.len; at += piece_bytes) {
        size_t len = MIN(piece_bytes, input.len - at);
        /* A copy, so that a read past the piece is seen. */
        g_autofree char *piece = g_memdup2(input.data + at, len);
        tty_filter_take(filter, (Span){piece, len}, out);
    }
    return out;
}

/* As the terminal's input: after any bytes, the end of a paste and the escape key get through. */
static void check_keys(Span input)
{
    TtyKeys keys = {TTY_DEFAULT_ESCAPE_KEY};
    for (size_t i = 0; i < input.len; i++)
        tty_keys_take(&keys, input.data[i]);
    for (const char *byte = TTY_CSI "201~"; *byte; byte++)
        g_assert_cmpint(tty_keys_take(&keys, *byte), ==, TTY_KEY_NONE);
    g_assert_cmpint(tty_keys_take(&keys, TTY_DEFAULT_ESCAPE_KEY), ==, TTY_KEY_ESCAPE);
}

void fuzz_one(Span input)
{
    static GRegex *never, *copying;
    if (!never) {
        never = g_regex_new(forbidden, 0, 0, NULL);
        copying = g_regex_new("\\e\\]0*52", 0, 0, NULL);
    }
    if (input.len == 0)
        return;
    guchar choice = (guchar)input.data[0];
    bool allows_copy = choice & 1;
    input = span_skip(input, 1);

    g_autoptr(GString) whole = filtered(input, input.len, allows_copy);
    g_autoptr(GString) split = filtered(input, (size_t)(choice >> 1) % 8 + 1, allows_copy);
    g_assert_true(g_string_equal(whole, split));
    g_assert_true(g_utf8_validate(whole->str, (gssize)whole->len, NULL));
    g_assert_false(g_regex_match(never, whole->str, 0, NULL));
    g_assert_true(allows_copy || !g_regex_match(copying, whole->str, 0, NULL));
    g_autoptr(GString) again = filtered(span_of_string(whole), whole->len, allows_copy);
    g_assert_true(g_string_equal(whole, again));
    check_keys(input);
}
