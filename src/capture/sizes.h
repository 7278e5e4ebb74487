/* Finds the files that are too large to be part of a change, by their sizes and before any is read.
 * A file of the size that the run was given it with is the user's, and has no limit. */
#pragma once

#include "workspace/git/index_file.h"

/* Adds to `large` the largest of the `paths` in a work tree, until the rest are within the limits
 * of workspace/capture.h. */
bool sizes_find_on_disk(const Git *git, int tree_fd, const IndexFile *checkout_index,
                        Entries *paths, Entries *large, GError **error);

/* `versions` is of FileVersion: files in commits. Adds the paths of those past the limit. */
typedef struct {
    const char *path;
    Entry entry;
} FileVersion;

bool sizes_find_in_commits(const Git *git, const GArray *versions, Entries *large, GError **error);
