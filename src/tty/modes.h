/* Follows the modes that a run sets on the user's terminal, such as the alternate screen and the
 * mouse. With that knowledge, Postern can borrow the screen for its prompt and give it back, and
 * can undo what the run leaves set when it ends. This module also has the list of the DEC private
 * modes that a run may set. No I/O: each "append" function adds bytes for the terminal to `out`. */
#pragma once

#include "tty/control.h"

/* The use of kitty's keyboard protocol. Each of the two screens has its own. */
typedef struct {
    unsigned pushes;
    bool is_set; /* the flags below the run's pushes were changed */
} TtyKeyboard;

/* All zeroes describe a terminal on which nothing has been set. */
typedef struct {
    guint64 changed;      /* a bit for each listed private mode that is not at its usual value */
    unsigned alternate;   /* the mode that switched to the alternate screen, or 0 */
    unsigned top, bottom; /* the scrolling region; 0 for the edge of the screen */
    unsigned other_keys;  /* xterm's modifyOtherKeys */
    TtyKeyboard keyboards[2];
    bool inserts, has_keypad, has_style, has_charset, has_link;
} TtyModes;

/* Takes note of a request to set or reset a DEC private mode. Returns false if a run may not. */
bool tty_modes_take_private(TtyModes *modes, unsigned number, bool is_set);

/* Each takes note of a sequence that rules.h has allowed, and has that function's arguments. */
void tty_modes_take_escape(TtyModes *modes, Span body);
void tty_modes_take_control(TtyModes *modes, const TtyControl *control);
void tty_modes_take_string(TtyModes *modes, char kind, Span body);

/* Gives Postern an empty screen with plain modes, on which a paste is bracketed. */
void tty_modes_append_borrow(const TtyModes *modes, GString *out);

/* Undoes tty_modes_append_borrow(). The main screen comes back as it was. If the run was on the
 * alternate screen, that is left empty, and the run has to draw it again. */
void tty_modes_append_return(const TtyModes *modes, GString *out);

/* Undoes what the run has left set. Appends nothing for a run that left nothing. */
void tty_modes_append_reset(const TtyModes *modes, GString *out);
