/* Paths with a clean filter (gitattributes(5)), such as those of Git LFS and git-crypt. A run has
 * no filter, so it would commit in the clear what should have been encrypted or stored elsewhere.
 */
#pragma once

#include "gate/diff.h"
#include "gate/report.h"

bool attributes_is_file(const char *path);

/* Reports each of `changes` that has a filter by the .gitattributes files below `root`. Starts git
 * only if one of the files that bear on them speaks of a filter. */
bool attributes_check_paths(Repo *repo, const Node *root, const GPtrArray *changes, Report *report,
                            GError **error);

/* Reports a change to a .gitattributes file that adds, alters or drops a line about a filter, or
 * about a macro of `root` that leads to one. */
bool attributes_check_edit(Repo *repo, const Node *root, const Change *change, Place place,
                           Report *report, GError **error);

bool attributes_is_lfs_pointer(Span content);
