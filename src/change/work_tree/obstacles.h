/* What stands where a set of edits would put a file. */
#pragma once

#include "workspace/git/entries.h"

/* Adds to `conflicts` each path that cannot be made, because something that the edits do not
 * remove is in the way: a file or symlink above it, or a directory with files at it. */
bool obstacles_find(int root_fd, Entries *edits, Entries *conflicts, GError **error);
