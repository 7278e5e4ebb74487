/* Takes apart a control sequence of ECMA-48, such as ESC [ ? 25 h. Programs write these to a
 * terminal, and a terminal uses them for special keys and for its replies. No I/O. */
#pragma once

#include "base/span.h"

#define TTY_ESC "\033"
#define TTY_CSI "\033["
#define TTY_OSC "\033]"
#define TTY_ST "\033\\"

enum {
    TTY_CONTROL_BYTES_MAX = 256, /* of one control sequence */
    TTY_NUMBER_MAX = 1 << 24,    /* a greater parameter is read as this */
};

typedef struct {
    char prefix;       /* one of < = > ?, or 0 */
    Span parameters;   /* only digits, colons and semicolons */
    char intermediate; /* such as $ or a space; or 0 */
    char final;
} TtyControl;

/* `body` is what follows ESC [, up to and with the final byte. Returns false if the body has any
 * other shape than TtyControl describes. The result borrows from `body`. */
bool tty_control_parse(Span body, TtyControl *control);

/* How many parameters there are. Semicolons divide them. */
unsigned tty_control_count(const TtyControl *control);

/* The parameter at `index`, counted from 0. One that is empty or missing is 0. */
unsigned tty_control_number(const TtyControl *control, unsigned index);

/* A part of the parameter at `index`. Colons divide the parts, and part 0 is its number. */
unsigned tty_control_part(const TtyControl *control, unsigned index, unsigned part);

static inline bool tty_control_is(const TtyControl *control, char prefix, char final)
{
    return control->prefix == prefix && control->final == final && !control->intermediate;
}
