#include "tty/output.h"

#include "base/fd.h"

TtyOutput tty_output_open(int fd, bool allows_copy)
{
    return (TtyOutput){fd, isatty(fd) ? tty_filter_new(allows_copy) : NULL};
}

bool tty_output_write(const TtyOutput *output, Span bytes, GError **error)
{
    if (!output->filter)
        return fd_write_all(output->fd, bytes, error);
    g_autoptr(GString) safe = g_string_sized_new(bytes.len);
    tty_filter_take(output->filter, bytes, safe);
    return fd_write_all(output->fd, span_of_string(safe), error);
}

void tty_output_close(TtyOutput *output)
{
    if (!output->filter)
        return;
    g_autoptr(GString) reset = g_string_new(NULL);
    tty_modes_append_reset(tty_filter_modes(output->filter), reset);
    fd_write_all(output->fd, span_of_string(reset), NULL);
    g_clear_pointer(&output->filter, tty_filter_free);
}

void tty_output_print(Span bytes)
{
    g_auto(TtyOutput) output = tty_output_open(STDOUT_FILENO, false);
    if (output.filter)
        tty_output_write(&output, bytes, NULL);
    else /* Through stdio, whose errors the program reports when it exits. */
        (void)fwrite(bytes.data, 1, bytes.len, stdout);
}
