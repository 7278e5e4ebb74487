/* Works out which of a run's kept files (kept.h) a person means by the path that they gave to
 * `postern export`. */
#pragma once

#include "base/json.h"
#include "model/record.h"

/* Returns `typed` as a path from the top of the repository, or "." for the top itself. The path
 * must be a name in the record's `kept`, or lie inside one, or contain one. It must also exist in
 * `files_fd`, the directory of the run's kept files, with no symlink on the way. If the current
 * directory is inside the repository, `typed` is first tried relative to that. The error lists the
 * files that were kept. */
char *export_path_find(const Record *record, int files_fd, const char *typed, GError **error);
