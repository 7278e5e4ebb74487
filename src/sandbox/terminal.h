/* The supervisor's end of a sandbox's terminal. It is the master; or, where that belongs to another
 * kernel, a packet socket whose far end has it. Either is read with read(2). */
#pragma once

#include "base/span.h"

#include <sys/ioctl.h>
#include <termios.h>

/* As write(2), and serves a pipe as well. */
ssize_t terminal_type(int terminal, Span keys);

void terminal_set_modes(int terminal, const struct termios *modes);
void terminal_set_size(int terminal, const struct winsize *size);

/* At the far end: acts on a packet that is not empty, and returns the keys in it. */
Span terminal_obey(int master, Span packet);
