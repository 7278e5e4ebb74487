#include "tty/alert.h"

#include "base/text.h"
#include "tty/keys.h"

enum {
    NEWS_BYTES_MAX = 120
};

static bool term_starts_with(const char *name)
{
    return g_str_has_prefix(g_getenv("TERM") ?: "dumb", name);
}

void tty_alert_raise(TtyAlert *alert, const char *news, char escape_key, GString *out)
{
    g_string_append_c(out, '\a');
    if (term_starts_with("dumb") || term_starts_with("linux"))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    text_append_safe(text, (Span){news, strnlen(news, NEWS_BYTES_MAX)}, TEXT_ONE_LINE);
    if (escape_key)
        g_string_append_printf(text, " (Ctrl-%c)", tty_keys_letter(escape_key));

    if (!alert->own_title)
        g_string_append(out, TTY_CSI "22;2t");
    g_free(alert->own_title);
    alert->own_title = g_strconcat(TTY_OSC "2;postern: ", text->str, TTY_ST, NULL);
    g_string_append(out, alert->own_title);
    /* Some terminals know both forms of a notification, and would show two. */
    bool is_rxvt_form = term_starts_with("rxvt") || term_starts_with("foot") ||
                        g_getenv("VTE_VERSION") || g_getenv("KONSOLE_VERSION");
    g_string_append_printf(out, TTY_OSC "%s%s" TTY_ST,
                           is_rxvt_form ? "777;notify;postern;" : "9;postern: ", text->str);
}

void tty_alert_keep_title(TtyAlert *alert, const char *sequence, GString *out)
{
    if (!alert->own_title)
        return;
    g_free(alert->runs_title);
    alert->runs_title = g_strdup(sequence);
    g_string_append(out, alert->own_title);
}

void tty_alert_end(TtyAlert *alert, GString *out)
{
    if (alert->own_title)
        g_string_append_printf(out, TTY_CSI "23;2t%s", alert->runs_title ?: "");
    g_clear_pointer(&alert->own_title, g_free);
    g_clear_pointer(&alert->runs_title, g_free);
}
