/* Small helpers for text that is shown to people. Chiefly, they make untrusted text, such as a file
 * name from a run, safe to print on a terminal. */
#pragma once

#include "base/span.h"

typedef enum {
    TEXT_ONE_LINE,
    TEXT_LINES, /* keeps newlines and tabs */
} TextShape;

/* Whether a terminal would act on `c` and not just show it: whether it is a control character, or
 * changes the direction of text. */
bool text_is_control(gunichar c);

/* Appends `bytes` with each control character, bidirectional override and invalid UTF-8 byte
 * written as \xNN, so that a terminal shows it and does not obey it. */
void text_append_safe(GString *out, Span bytes, TextShape shape);

/* A copy of `text`, escaped as text_append_safe() does. */
char *text_safe(const char *text, TextShape shape);

/* `word` as a shell would need it typed: quoted only if it has to be. */
char *text_shell_word(const char *word);

/* The candidate of which `word` is probably a misspelling, or NULL. `candidates` ends with NULL. */
const char *text_nearest(const char *word, const char *const *candidates);

/* "" for one, else "s". */
static inline const char *text_plural(gint64 count)
{
    return count == 1 ? "" : "s";
}

/* Escapes `text` in place, so that as a pattern for glob(3) or fnmatch(3) it matches only
 * itself. */
void text_escape_glob(GString *text);

/* Drops colours and cursor movement (ECMA-48 control sequences), and the CR of a CRLF. */
void text_drop_formatting(GString *output);
