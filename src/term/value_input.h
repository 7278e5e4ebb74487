/* Reads a secret value from the user, for commands such as `postern secret set`. A secret is
 * never taken from the command line, which other users of the machine can read. */
#pragma once

#include "base/error.h"

/* Returns the value, for the caller to free. If stdin is a terminal, prompts with `label` and
 * reads one line without echo. Otherwise reads all of stdin, and drops a byte order mark and one
 * final line ending. Fails unless the value is 1 to `limit` bytes of UTF-8. */
char *value_input_read(const char *label, size_t limit, GError **error);
