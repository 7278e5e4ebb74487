/* Text from a run, made safe to show. */
#pragma once

#include "base/span.h"

typedef enum {
    TEXT_ONE_LINE,
    TEXT_LINES, /* keeps newlines and tabs */
} TextShape;

/* Whether it is a control character, or changes the direction of text. */
bool text_is_obeyed(gunichar c);

/* Appends `bytes` with each control character, bidirectional override and invalid UTF-8 byte
 * written as \xNN, so that a terminal shows it and does not obey it. */
void text_append_safe(GString *out, Span bytes, TextShape shape);

char *text_safe(const char *text, TextShape shape);

/* `word` as a shell would need it typed: quoted only if it has to be. */
char *text_shell_word(const char *word);

/* The candidate that `word` is probably a slip for, or NULL. `candidates` ends with NULL. */
const char *text_nearest(const char *word, const char *const *candidates);

/* "" for one, else "s". */
static inline const char *text_plural(gint64 count)
{
    return count == 1 ? "" : "s";
}

/* Makes it a pattern for glob(3) or fnmatch(3) that matches itself alone. */
void text_escape_glob(GString *text);

/* Drops colours and cursor movement (ECMA-48 control sequences), and the CR of a CRLF. */
void text_drop_formatting(GString *output);
