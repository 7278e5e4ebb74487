/* Writes a run's output to one of the user's descriptors. If that is a terminal, the output passes
 * filter.h. A pipe or a file gets the exact bytes. */
#pragma once

#include "base/error.h"
#include "tty/filter.h"

typedef struct {
    int fd;            /* borrowed */
    TtyFilter *filter; /* NULL if `fd` is no terminal */
} TtyOutput;

/* `allows_copy` lets the run set the clipboard. */
TtyOutput tty_output_open(int fd, bool allows_copy);

/* Fails as fd_write_all() does. */
bool tty_output_write(const TtyOutput *output, Span bytes, GError **error);

/* Drops an unfinished sequence, and undoes the modes that the output has left set on a terminal.
 * Does nothing to an output that is zeroed or closed already. */
void tty_output_close(TtyOutput *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TtyOutput, tty_output_close)

/* Prints the whole of a run's stored output on stdout, in the same way. */
void tty_output_print(Span bytes);
