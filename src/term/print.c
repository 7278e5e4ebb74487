#include "term/print.h"

#include "base/text.h"

#include <poll.h>
#include <unistd.h>

static const FILE *stand_in;

void term_stand_in_for_stdout(const FILE *stream)
{
    stand_in = stream;
}

static bool has_colour(FILE *stream)
{
    const char *refusal = g_getenv("NO_COLOR");
    return !(refusal && *refusal) && g_strcmp0(g_getenv("TERM"), "dumb") != 0 &&
           isatty(stream == stand_in ? STDOUT_FILENO : fileno(stream));
}

static void print_safely(FILE *stream, Style style, Span bytes, TextShape shape)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "1",  [STYLE_DIM] = "2",  [STYLE_GOOD] = "32",
        [STYLE_WARN] = "33", [STYLE_BAD] = "31", [STYLE_COMMAND] = "36",
    };
    g_autoptr(GString) safe = g_string_new(NULL);
    text_append_safe(safe, bytes, shape);
    if (style != STYLE_PLAIN && has_colour(stream))
        (void)fprintf(stream, "\033[%sm%s\033[0m", codes[style], safe->str);
    else
        (void)fputs(safe->str, stream);
}

void term_print(FILE *stream, Style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    print_safely(stream, style, span_of(text), TEXT_ONE_LINE);
}

void term_print_bytes(FILE *stream, Style style, Span bytes)
{
    print_safely(stream, style, bytes, TEXT_LINES);
}

void term_end_line(FILE *stream)
{
    (void)fputc('\n', stream);
}

void term_print_quoted(Style style, const char *bar, const char *text)
{
    for (Span rest = span_of(text), line; span_take(&rest, '\n', &line);) {
        term_print(stdout, STYLE_DIM, "%s", bar);
        term_print_bytes(stdout, style, line);
        term_end_line(stdout);
    }
}

void term_say(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        term_print(stderr, STYLE_BOLD, "%-*s", TERM_INDENT, line == lines ? TERM_PREFIX : "");
        term_print(stderr, STYLE_PLAIN, "%s", *line);
        term_end_line(stderr);
    }
}

void term_print_json(const json_t *value)
{
    g_autofree char *text = json_print(value, true);
    (void)fputs(text, stdout);
}

bool term_reader_is_gone(void)
{
    return poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, 0) > 0;
}

bool term_flush(GError **error)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           fail(error, "cannot write to standard output");
}
