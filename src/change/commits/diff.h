/* A change set as text. */
#pragma once

#include "change/commits/change_set.h"

typedef enum {
    DIFF_READABLE,
    DIFF_BINARY, /* a patch that `git apply` takes whole */
    DIFF_STAT,
} DiffFormat;

/* Writes from..tip, or the part of it in `selection` (see selection.h). */
bool change_set_diff(const ChangeSet *changes, DiffFormat format, const char *const *selection,
                     int out_fd, GError **error);
