/* Finds a run's repository for commands such as `postern apply` and `postern undo`, even if the
 * user has renamed or moved it since the run. A parameter `described` is the "repository" object of
 * the run's record. */
#pragma once

#include "base/json.h"
#include "model/record.h"

/* Returns a text that identifies the .git in the directory `root`, and that survives a rename: its
 * inode number and creation time. Returns NULL if the file system keeps no creation time. */
char *location_identity(const char *root);

/* Returns the top of the run's work tree. That is the recorded path, if the repository is still
 * there. Otherwise it is the work tree around the current directory, provided that this has the
 * same .git or the commit that the run started from. */
char *location_find(const RunRepository *described, GError **error);

/* Whether the current directory is in the work tree that location_find() gives. */
bool location_is_here(const RunRepository *described);

/* Returns the nearest directory that has a .git, from the current one upwards, or NULL. */
char *location_current_top(void);
