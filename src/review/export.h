/* The files of a commit, for an agent to read: no .git, no submodule, and each symlink as a text
 * file. */
#pragma once

#include "base/git.h"
#include "base/json.h"

/* Writes REVIEW_REPO. What has one of the names in `hide`, at any depth and in any letter case,
 * gets ".untrusted" after it. */
bool export_tree(const Git *git, const char *commit, const json_t *hide, GError **error);
