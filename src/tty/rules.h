/* The lists of what a run may send to the user's terminal: sequences that draw on the screen, set
 * up the keyboard and the mouse, or ask a question whose reply has nothing of the user's in it and
 * no text of the run's choosing. Whatever is not listed is refused. modes.h has the list of DEC
 * private modes, and docs/terminal.md describes all of it for users. No I/O. */
#pragma once

#include "tty/control.h"

enum {
    TTY_STRING_BYTES_MAX = 8 << 20, /* of a picture, or of what is copied */
    TTY_TEXT_BYTES_MAX = 8192,      /* of any other string, such as a title or a link */
};

/* `body` is what follows ESC in a sequence that is neither a control sequence nor a string. */
bool tty_rules_allow_escape(Span body);

/* For every control sequence but those that set and reset DEC private modes. */
bool tty_rules_allow_control(const TtyControl *control);

/* `kind` is the byte after ESC that opens the string, such as ']'. `body` is UTF-8 with no control
 * character. `allows_copy` lets the run set the clipboard; nothing lets it read the clipboard. */
bool tty_rules_allow_string(char kind, Span body, bool allows_copy);
