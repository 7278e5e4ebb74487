/* Prints Postern's own output and messages. Their text often quotes a run or a repository, which
 * is untrusted, so every function here escapes characters that could control a terminal. A Style
 * becomes a colour only on a terminal, and never with NO_COLOR or TERM=dumb. */
#pragma once

#include "base/json.h"
#include "summary/lines.h"

#include <stdio.h>

/* What each message on stderr starts with. */
#define TERM_PREFIX "postern: "

/* The column at which a message's text starts, for lines that should line up under it. */
enum {
    TERM_INDENT = sizeof TERM_PREFIX - 1
};

/* The name of a private environment variable. If it is set, `postern` prints no lines of progress.
 * A program that shows postern's stderr as the reason for a failure sets it. */
#define TERM_NO_PROGRESS_VARIABLE "POSTERN_NO_PROGRESS"

/* Until it is called with NULL, `stream` gets colours if stdout would. This is for a pager. */
void term_stand_in_for_stdout(const FILE *stream);

/* Prints part of a line. A newline in the text is escaped; end the line with term_end_line(). */
void term_print(FILE *stream, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void term_end_line(FILE *stream);

/* Prints any bytes, escaped, but with their tabs and newlines kept. */
void term_print_bytes(FILE *stream, Style style, Span bytes);

/* Prints untrusted `text` on stdout with the prefix `bar` before each line, so that no line can
 * be mistaken for Postern's own, or for a command to a CI runner. */
void term_print_quoted(Style style, const char *bar, const char *text);

/* Prints a message on stderr, after TERM_PREFIX and with a final newline. Further lines of the
 * message are indented under the first. */
void term_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints `value` on stdout as indented JSON. */
void term_print_json(const json_t *value);

/* Flushes stdout. Fails if anything that was printed there could not be written. */
bool term_flush(GError **error);

/* Whether stdout is a pipe whose reader has exited, as after `| head`. A failure to write then
 * needs no message. */
bool term_reader_is_gone(void);
