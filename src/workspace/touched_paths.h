/* Finds where a run touched its work tree, from the host. It reads names and
 * inodes but no content, and follows no symlink.
 *
 * The manifest is the index that git wrote when it made the checkout, which no run can reach. The
 * result is a list of paths such that everything not at or under one of them is as checked out. */
#pragma once

#include "workspace/git/index_file.h"

/* For a private copy. Any change to a file, its mode, links or attributes moves its ctime, which
 * no run can set. *top_changed says that the top directory itself was altered. */
GPtrArray *touched_paths_of_copy(const char *tree, const IndexFile *checkout_index,
                                 bool *top_changed, GError **error);

/* For an overlay, from its upper directory. */
GPtrArray *touched_paths_of_overlay(const char *upper, const IndexFile *checkout_index,
                                    GError **error);

/* Gives the owner back the right to read all at and under these paths, and puts a dead socket in
 * the place of each pipe. True if it changed anything. The run must be dead. */
bool touched_paths_make_readable(const char *tree, const GPtrArray *paths);
