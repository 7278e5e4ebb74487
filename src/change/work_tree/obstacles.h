/* Finds what is in the way of new files in the user's work tree. Apply and undo check this before
 * they change anything. */
#pragma once

#include "workspace/git/entries.h"

/* Adds to `conflicts` each path at which `edits` cannot write a file, because something that they
 * do not delete is in the way: a file or symlink where a parent directory must be, or a special
 * file or a directory with files at the path itself. `root_fd` is the top of the work tree. */
bool obstacles_find(int root_fd, Entries *edits, Entries *conflicts, GError **error);
