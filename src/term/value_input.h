/* A secret value, as a person gives it. */
#pragma once

#include "base/error.h"

/* From stdin, less one line end; at a terminal, from a prompt with no echo. */
char *value_input_read(const char *label, size_t limit, GError **error);
