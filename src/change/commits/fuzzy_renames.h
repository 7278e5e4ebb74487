/* Finds where a file went that was moved and then reformatted or split. Git's rename detection
 * misses those, since it compares whole lines; this compares only the letters and digits of each
 * line. user_edits.c uses it so that a file which the user had not committed is not published under
 * a new name. */
#pragma once

#include "workspace/git/entries.h"

enum {
    FUZZY_RENAME_FILE_BYTES_MAX = 4 << 20 /* a larger file is passed over */
};

/* Finds each file of `gone` that has more than half of its content in files of `added`. Maps the
 * paths of those added files to its path in `sources`, unless they are keys there already.
 * `sources` must free its keys and values. */
bool fuzzy_renames_find(const Git *git, Entries *gone, Entries *added, GHashTable *sources,
                        GError **error);
