#include "term/value_input.h"

#include "base/fd.h"

#include <poll.h>
#include <termios.h>

enum {
    PASTE_MS = 100
};

/* Reads key by key, since a terminal in line mode cuts a long line short. Returns NULL unless
 * exactly one whole line was entered: more input within PASTE_MS means that several were pasted. */
static GString *prompt(const char *label, size_t limit)
{
    struct termios saved, keys;
    if (tcgetattr(STDIN_FILENO, &saved) < 0)
        return NULL;
    keys = saved;
    keys.c_lflag &= ~(tcflag_t)(ECHO | ICANON | ISIG);
    keys.c_cc[VMIN] = 1;
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &keys);
    dprintf(STDERR_FILENO, "%s: ", label);
    g_autoptr(GString) line = g_string_new(NULL);
    guchar key = 0;
    while (read(STDIN_FILENO, &key, 1) == 1 &&
           (key >= ' ' || key == '\t' || key == saved.c_cc[VERASE])) {
        if (key == saved.c_cc[VERASE])
            g_string_truncate(
                line,
                (size_t)((g_utf8_find_prev_char(line->str, line->str + line->len) ?: line->str) -
                         line->str));
        else if (line->len <= limit)
            g_string_append_c(line, (char)key);
    }
    bool is_whole = key == '\n' && poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, PASTE_MS) == 0;
    tcsetattr(STDIN_FILENO, TCSAFLUSH, &saved);
    dprintf(STDERR_FILENO, "\n");
    return is_whole ? g_steal_pointer(&line) : NULL;
}

char *value_input_read(const char *label, size_t limit, GError **error)
{
    g_autoptr(GString) text =
        isatty(STDIN_FILENO) ? prompt(label, limit)
                             : fd_read_all(STDIN_FILENO, limit + strlen(UTF8_BOM "\r\n"), NULL);
    if (text && g_str_has_prefix(text->str, UTF8_BOM))
        g_string_erase(text, 0, strlen(UTF8_BOM));
    for (const char *end = "\n\r"; text && *end; end++)
        if (text->len > 0 && text->str[text->len - 1] == *end)
            g_string_truncate(text, text->len - 1);
    if (text && text->len > 0 && text->len <= limit &&
        g_utf8_validate_len(text->str, text->len, NULL))
        return g_strdup(text->str);
    error_set(error,
              "nothing is stored: %s must be 1 to %zu bytes of text in UTF-8, on stdin or as one "
              "line at the prompt",
              label, limit);
    return NULL;
}
