/* Finds the paths that a run touched in its work tree, so that capture reads only those, and only
 * those are cleaned for the next run. The supervisor does this on the host, in a tree that the run
 * controls. So it reads names and inode data but no content, and follows no symlink.
 *
 * `checkout_index` is the index that git wrote when it checked the files out, which no run can
 * reach. A result is an array of relative paths. Everything that is not at or under one of them is
 * exactly as it was checked out. */
#pragma once

#include "workspace/git/index_file.h"

/* Finds the touched paths in `tree`, a checkout that the run wrote in directly. Any change to a
 * file's content, mode, links or attributes moves its ctime, which no run can set. Sets
 * *top_changed if the mode, flags or attributes of `tree` itself were changed. */
GPtrArray *touched_paths_of_copy(const char *tree, const IndexFile *checkout_index,
                                 bool *top_changed, GError **error);

/* Finds the touched paths of a run that wrote to an overlay, whose upper directory is `upper`. */
GPtrArray *touched_paths_of_overlay(const char *upper, const IndexFile *checkout_index,
                                    GError **error);

/* Gives the owner permission to read everything at and under `paths` in `tree`, and replaces each
 * named pipe, on which git would block, with an unconnected socket. Returns whether it changed
 * anything. The run must have no process left. */
bool touched_paths_make_readable(const char *tree, const GPtrArray *paths);
