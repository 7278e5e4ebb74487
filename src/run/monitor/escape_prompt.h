/* The prompt that the escape key opens during an interactive command. It lists the blocked hosts,
 * the approvals that wait and the other notices, and acts by starting `postern allow`, `approve`,
 * `deny`, `diff` or `sync`. console.h gives it the screen and the keyboard. */
#pragma once

#include "tty/dialog.h"

/* Talks with the user until they go back to run `run`, or the dialog ends. `state` is the path of
 * the state directory. */
void escape_prompt_show(TtyDialog *dialog, const char *state, const char *run);
