/* The gate's check for paths that have a git clean filter (gitattributes(5)), as those of Git LFS
 * and git-crypt do. No filter is configured inside a run, so a run would commit as plain content
 * what should have been encrypted or stored elsewhere. The gate therefore refuses a change to such
 * a path, and a change to which paths have a filter. judge.c calls this; the trees are
 * untrusted. */
#pragma once

#include "gate/diff.h"
#include "gate/report.h"

/* Whether some file system would take the last name in `path` for .gitattributes. */
bool attributes_is_file(const char *path);

/* Adds a finding for each of `changes` (an array of Change) that has a filter according to the
 * .gitattributes files in the tree `root`. Starts git only if one of those files mentions a
 * filter. */
bool attributes_check_paths(Repo *repo, const Node *root, const GPtrArray *changes, Report *report,
                            GError **error);

/* `change` is to a .gitattributes file. Adds a finding at `place` if it adds, alters or removes a
 * line that names a filter, or that names a macro which the tree `root` expands to one. */
bool attributes_check_edit(Repo *repo, const Node *root, const Change *change, Place place,
                           Report *report, GError **error);

bool attributes_is_lfs_pointer(Span content);
