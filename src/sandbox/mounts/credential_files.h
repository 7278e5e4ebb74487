/* Recognises files that usually hold a credential, such as .env and .npmrc, by their names alone.
 * data/credential-files.txt has the patterns. Code that shows a run one of the user's directories
 * uses this to leave such files out. */
#pragma once

#include "sandbox/mounts/mount_plan.h"

enum {
    CREDENTIAL_SEARCH_ENTRIES_MAX = 100000
};

/* Whether the end of `path` is the name of a credential file. */
bool credential_file_matches(const char *path);

/* Lists the regular files below `dir`, by paths relative to it, in *credentials or else in *others.
 * `others` may be NULL. Follows no symlink, and enters no node_modules. Returns false if there are
 * more than CREDENTIAL_SEARCH_ENTRIES_MAX entries; the directory must then not be shown. */
bool credential_files_sort(const char *dir, GPtrArray *credentials, GPtrArray *others);
