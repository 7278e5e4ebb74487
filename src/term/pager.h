/* Shows long output through the user's pager, as git does. */
#pragma once

#include <stdio.h>

/* Calls `print`, with `data`, to write the output, and shows it. If stdout is a terminal, that is
 * done by the shell command in $PAGER, or else by less; $LESS defaults to FRX. The output goes
 * straight to stdout if $PAGER is empty, or if the pager cannot be started. `print` may be called
 * twice. It must use print.h for a run's text, since a pager passes escape sequences on. */
void pager_show(void (*print)(FILE *stream, const void *data), const void *data);
