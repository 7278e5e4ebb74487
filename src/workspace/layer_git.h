/* Makes the git repository that a setup command finds in its work tree, since install steps such as
 * husky, lefthook and setuptools-scm fail without one. A layer (layer.h) is shared by many commits,
 * so the repository is made up: it has one commit, of the setup's inputs, with a fixed author, date
 * and branch. All that it tells of the real history is the name of one tag. */
#pragma once

#include "workspace/workspace.h"

/* Returns the name of the nearest tag in the history of the workspace's HEAD that looks like a
 * version, in that it has a digit. Returns "" if there is none. This may walk the whole history, so
 * callers cache the result. */
char *layer_git_find_tag(const Workspace *workspace);

/* Returns a text that changes whenever the result of layer_git_find_tag() can. Returns NULL if the
 * run has no commit or no tag; do not call layer_git_find_tag() then. */
char *layer_git_tag_key(const Workspace *workspace);

/* Makes `tree`/.git, whose commit has the files in `tree` and the tag `tag`, unless that is "". No
 * command may have run in `tree` yet. */
bool layer_git_create(const char *tree, const Workspace *workspace, const char *tag,
                      GError **error);
