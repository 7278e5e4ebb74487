/* Which of a run's kept files a person means. */
#pragma once

#include "base/json.h"
#include "model/record.h"

/* The path from the top of the repository for `typed`, or "." for the top. It is at or below a kept
 * name, or above one, and is in `files_fd` with no link on the way. In a subdirectory of the
 * repository, a path from there is tried first. The error lists what is kept. */
char *export_path_find(const Record *record, int files_fd, const char *typed, GError **error);
