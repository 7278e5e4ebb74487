/* Shares the user's terminal between an interactive command and Postern. The console passes the
 * user's keys to the command, alerts the user to what is on notice_board.h, and opens
 * escape_prompt.h on the escape key.
 *
 * All of that happens on the POSIX thread that relays the input. The supervisor's own thread never
 * waits for the console, so the run's limits and signals work while the prompt is open. */
#pragma once

#include "tty/output.h"

typedef struct Console Console;

/* A Console borrows all of this. */
typedef struct {
    const char *state;       /* the path of the state directory */
    const char *run;         /* the id of the run or thread */
    char escape_key;         /* 0 for none */
    const TtyOutput *screen; /* the user's terminal, as the command's terminal is relayed to it */
    int inner;               /* the command's terminal, not blocking; see sandbox/terminal.h */
    int stop;                /* becomes readable when the command has ended */
} ConsoleOptions;

/* Opens the notice board. Returns NULL, with errno set, if it has no descriptor left. */
Console *console_new(const ConsoleOptions *options);

/* Relays the user's keys until `stop` is readable or the terminal is gone. The terminal is raw. */
void console_relay_input(Console *console);

/* As tty_output_write(), for each of the command's streams that goes to a terminal. Waits while
 * the prompt is open. */
bool console_write(Console *console, const TtyOutput *output, Span bytes, GError **error);

/* Whether Postern has the screen. Any thread may ask. */
bool console_is_held(const Console *console);

/* Once the other calls have returned: puts the title back, and closes the notice board. */
void console_free(Console *console);
