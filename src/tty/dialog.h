/* A conversation with the user on a terminal that a run has written to: the prompt that the escape
 * key opens, and the one at the end of a run. The terminal must be in raw mode.
 *
 * The run must not be able to answer. So an answer is a line that ends with Enter, and only what
 * keys.h takes for typing goes into it. Whatever is shown is escaped, and long text is paged here,
 * since a pager would take the terminal's replies for commands. */
#pragma once

#include "tty/keys.h"

enum {
    TTY_ANSWER_BYTES_MAX = 200,
    TTY_COMMAND_BYTES_MAX = 16 << 20, /* of a command's output; the rest is cut off */
};

typedef struct {
    int fd;        /* the terminal, for writing; keys are read from stdin */
    int stop;      /* the dialog ends once this is readable */
    TtyKeys *keys; /* has seen all that was read from the terminal so far */

    /* Set by Ctrl-C, Ctrl-D, the escape key, the end of input, or `stop`. From then on, no function
     * waits for the user. */
    bool has_ended;
    bool was_escaped; /* it was the escape key */
} TtyDialog;

/* Discards keys until there has been none for a moment, so that nothing that was typed or pasted
 * earlier is an answer. Ends the dialog if keys keep coming. */
void tty_dialog_settle(TtyDialog *dialog);

/* Prints one line, with every control character escaped. */
void tty_dialog_say(const TtyDialog *dialog, const char *format, ...) G_GNUC_PRINTF(2, 3);

void tty_dialog_clear(const TtyDialog *dialog);

/* Prints `question`, and returns the line that the user types, with no space around it. Returns
 * NULL once the dialog has ended. */
char *tty_dialog_ask(TtyDialog *dialog, const char *question);

/* Prints untrusted `text` a screen at a time, with `bar` before each row. With `is_patch`, added
 * and removed lines are coloured. */
void tty_dialog_page(TtyDialog *dialog, const char *bar, Span text, bool is_patch);

/* Runs this program with `arguments`, which end with NULL, and pages what it prints. Returns true
 * if it exits with 0. The command is terminated if the dialog ends meanwhile. */
bool tty_dialog_run(TtyDialog *dialog, const char *const *arguments);

/* Pages the output of `postern diff RUN`. */
void tty_dialog_show_diff(TtyDialog *dialog, const char *run);
