/* The part of postern-capture that finds the files which are too large for a change. It goes by
 * their sizes alone, before any is read. The limits are in workspace/capture.h. */
#pragma once

#include "workspace/git/index_file.h"

/* Adds to `large` the largest of `paths`, in the work tree `tree_fd`, until the rest are within the
 * limits. A file that still has the size of its blob in `checkout_index` is taken to be the user's,
 * and is exempt. */
bool sizes_find_on_disk(const Git *git, int tree_fd, const IndexFile *checkout_index,
                        Entries *paths, Entries *large, GError **error);

/* A file as some commit has it. */
typedef struct {
    const char *path;
    Entry entry;
} FileVersion;

/* Adds to `large` the path of each of `versions`, an array of FileVersion, that is past the limit
 * for one file. */
bool sizes_find_in_commits(const Git *git, const GArray *versions, Entries *large, GError **error);
