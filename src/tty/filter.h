/* Filters a run's output on its way to the user's terminal, so that the run can draw on the screen
 * and do nothing beyond it. rules.h says which sequences pass. No I/O.
 *
 * Terminals disagree about malformed input, so none is passed on. The filter holds each sequence
 * until it is complete, judges it, and writes it afresh in its 7-bit form. The result is valid
 * UTF-8, in which every ESC belongs to a whole, allowed sequence. So the result does not depend on
 * how the input is split, and Postern may put a sequence of its own after any piece of it. */
#pragma once

#include "tty/modes.h"

typedef struct TtyFilter TtyFilter;

/* `allows_copy` lets the run set the clipboard. */
TtyFilter *tty_filter_new(bool allows_copy);
void tty_filter_free(TtyFilter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TtyFilter, tty_filter_free)

/* Takes the next piece of output, and appends to `out` what may go to the terminal now. Holds at
 * most TTY_STRING_BYTES_MAX of an unfinished sequence; a longer one is dropped. */
void tty_filter_take(TtyFilter *filter, Span bytes, GString *out);

/* The modes that the output so far has set. */
const TtyModes *tty_filter_modes(const TtyFilter *filter);

/* Returns the last sequence that set the window's title since the previous call, or NULL. */
char *tty_filter_take_title(TtyFilter *filter);
