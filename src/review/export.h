/* Writes out the files of the commit under review, for the reviewing agent to read. postern-review
 * calls it. The commit is not trusted, so the copy has no .git and no submodule, and each symlink
 * becomes a text file. */
#pragma once

#include "base/git.h"
#include "base/json.h"

/* Writes the files of `commit` to REVIEW_REPO in the working directory. `hide` is a JSON array of
 * names that the agent would take instructions or settings from. A file or directory with such a
 * name, at any depth and in any letter case, gets ".untrusted" appended to it. */
bool export_tree(const Git *git, const char *commit, const json_t *hide, GError **error);
