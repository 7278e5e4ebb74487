/* Recognises files that usually hold a credential, such as .env and .npmrc, by their names alone.
 * data/credential-files.txt has the patterns. Code that shows a run one of the user's directories
 * uses this to leave such files out. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

enum {
    CREDENTIAL_SEARCH_ENTRIES_MAX = 100000,
    CREDENTIAL_QUICK_SEARCH_ENTRIES_MAX = 5000
};

/* Whether the end of `path` is the name of a credential file. */
bool credential_file_matches(const char *path);

/* Lists the regular files below `dir`, by paths relative to it, in *credentials or else in *others.
 * `others` may be NULL. Follows no symlink, and enters no node_modules. Returns false if there are
 * more than CREDENTIAL_SEARCH_ENTRIES_MAX entries; the directory must then not be shown. */
bool credential_files_sort(const char *dir, GPtrArray *credentials, GPtrArray *others);

/* A quick search of a directory of any size. Adds to `found` the paths, starting with `dir`, of the
 * credential files below it, and of the symlinks with such names. Returns false if it has stopped
 * after the CREDENTIAL_QUICK_SEARCH_ENTRIES_MAX entries nearest the top. */
bool credential_files_find_nearest(const char *dir, GPtrArray *found);
