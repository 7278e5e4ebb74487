/* Finds a run's repository again after it was renamed or moved. `described` is the record's
 * "repository". */
#pragma once

#include "base/json.h"

/* What tells the .git in `root` from any other, and stays the same when it is renamed. NULL if the
 * file system has no such thing. */
char *location_identity(const char *root);

/* The top of the work tree: where it was if it is still there, else the one around the current
 * directory if that is the same repository or has the commit that the run started from. */
char *location_find(const json_t *described, GError **error);

/* Whether the current directory is in the work tree that location_find() gives. */
bool location_is_here(const json_t *described);

/* The nearest directory with a .git, from the current one upwards; or NULL. */
char *location_current_top(void);
