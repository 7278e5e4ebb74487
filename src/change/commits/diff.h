/* Prints a run's edits as a diff, for `postern diff`. The output holds text that the run wrote, and
 * is not made safe for a terminal here. */
#pragma once

#include "base/git.h"
#include "change/commits/change_set.h"

typedef enum {
    DIFF_READABLE, /* a patch that only names the binary files */
    DIFF_BINARY,   /* a patch with the binary files too, for `git apply` */
    DIFF_STAT,     /* as from `git diff --stat` */
} DiffFormat;

/* Writes the diff to `out_fd`. `selection` limits it to some paths (selection.h), or is NULL. */
bool change_set_diff(const ChangeSet *changes, DiffFormat format, const char *const *selection,
                     int out_fd, GError **error);

/* As change_set_diff(), for two commits that `git` can read. */
bool diff_write(const Git *git, const char *from, const char *to, DiffFormat format,
                const char *const *selection, int out_fd, GError **error);
