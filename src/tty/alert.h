/* Gets the user's attention without touching the screen: with the bell, the window's title, and a
 * desktop notification where the terminal has those. Each function appends the bytes for the
 * terminal to `out`. No I/O. */
#pragma once

#include "tty/control.h"

/* Zero it. tty_alert_end() frees what it holds. */
typedef struct {
    char *own_title;  /* the sequence that sets the alert's title; NULL if there is no alert */
    char *runs_title; /* the last sequence with which the run has set a title since */
} TtyAlert;

/* `news` is one line, and may quote the run. `escape_key` is named as the way to act on it, unless
 * it is 0. */
void tty_alert_raise(TtyAlert *alert, const char *news, char escape_key, GString *out);

static inline bool tty_alert_is_raised(const TtyAlert *alert)
{
    return alert->own_title != NULL;
}

/* Call this after the run has set a title with `sequence`. An agent may do that several times a
 * second, so an alert's title is set again, and the run's is kept for later. */
void tty_alert_keep_title(TtyAlert *alert, const char *sequence, GString *out);

/* Puts back the title that the window would have had without the alert. */
void tty_alert_end(TtyAlert *alert, GString *out);
