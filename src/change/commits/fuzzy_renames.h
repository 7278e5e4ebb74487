/* Finds where a file went that was moved and then reformatted or split. Git's search for renames
 * misses those, since it compares whole lines; this compares only their letters and digits. */
#pragma once

#include "workspace/git/entries.h"

enum {
    FUZZY_RENAME_FILE_BYTES_MAX = 4 << 20 /* a larger file is passed over */
};

/* For each file of `gone` of which more than half is in the files of `added`, maps the paths of
 * those to its path in `sources`, unless they are there. The table owns its keys and values. */
bool fuzzy_renames_find(const Git *git, Entries *gone, Entries *added, GHashTable *sources,
                        GError **error);
