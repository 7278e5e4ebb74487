/* Decides which of the user's ignored folders a run gets, and tells the user. The `include` setting
 * names some, and --personal adds the dependency folders. workspace/folders.h does the rest. */
#pragma once

#include "policy/grants.h"
#include "workspace/workspace.h"

/* Adds the folders to a new workspace, or notes in `policy` that they are left out. Call this only
 * for the user's own work tree, in a run that may have the user's files. `layer` describes the
 * setup's directories (workspace/layer.h), which take precedence; it may be NULL. */
bool dependencies_add(Policy *policy, Workspace *workspace, const json_t *layer, GError **error);

/* Fails if --include gave the workspace a directory that the setup's `layer` has too. */
bool dependencies_check_includes(const Workspace *workspace, const json_t *layer, GError **error);

/* Adds the overlays of the workspace's folders to `plan`, and notes in `policy` what the run has.
 */
bool dependencies_add_mounts(Policy *policy, const Workspace *workspace, MountPlan *plan,
                             GError **error);

/* Adds to a sandbox's `plan` the Python installation of each virtual environment among the
 * workspace's folders. */
void dependencies_expose_interpreters(Policy *policy, const Workspace *workspace, MountPlan *plan);
