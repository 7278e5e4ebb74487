/* Lets the supervisor drive a sandbox's terminal in the same way under every isolation back end.
 * The descriptor `terminal` is normally the pseudo-terminal's master. Under gVisor or in a VM the
 * master is in the guest, and `terminal` is a packet socket to the process that has it; keystrokes,
 * modes and sizes then travel as packets. In both cases, the terminal's output is read with
 * read(2). */
#pragma once

#include "base/span.h"

#include <sys/ioctl.h>
#include <termios.h>

/* Sends keystrokes, and returns as write(2) does. `terminal` may also be a pipe. */
ssize_t terminal_type(int terminal, Span keys);

void terminal_set_modes(int terminal, const struct termios *modes);
void terminal_set_size(int terminal, const struct winsize *size);

/* In the guest: handles one packet, which must not be empty. Modes and sizes are applied to
 * `master`. Returns the keystrokes for the caller to write to `master`, if the packet has any. */
Span terminal_handle_packet(int master, Span packet);
