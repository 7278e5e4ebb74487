/* Postern's own words to a person. Whatever passes through here is made safe for a terminal. */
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

/* Part of a line. A newline in the text is shown as an escape; end a line with term_end_line(). */
void term_print(FILE *stream, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void term_end_line(FILE *stream);

/* Text of any bytes, which keeps its tabs and newlines. */
void term_print_bytes(FILE *stream, Style style, Span bytes);

/* On stdout, with `bar` before each line, so that none can pass for ours, or for a command to a CI
 * runner. */
void term_print_quoted(Style style, const char *bar, const char *text);

/* "postern: ..." on stderr. Further lines of the text are indented under the first. */
void term_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

void term_print_json(const json_t *value);

/* Fails if anything that was printed on stdout is lost. */
bool term_flush(GError **error);

/* Whether stdout is a pipe that nobody reads any more, as after `| head`: nothing to speak of. */
bool term_reader_is_gone(void);
