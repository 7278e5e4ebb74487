/* Prepares a run, up to the point where its edge and its sandbox can be started: its directory, its
 * workspaces, its policy and the first version of its record. Only run.c calls these functions. */
#pragma once

#include "run/context.h"

/* Creates and locks the run's scratch directory, with a new record. For an idle thread, takes over
 * the existing directory and record instead, and fails with ERROR_BUSY if another process has them.
 * Also chooses the forge settings and the remote branch. `run->policy` must be set. */
bool prepare_directory(Run *run, GError **error);

/* Makes a workspace for each repository, runs its setup, and completes `run->policy` with the
 * repositories' trusted settings, the isolation back end, the root image, the stored secrets and
 * the run's access to the forge. Call prepare_directory() first. */
bool prepare_policy(Run *run, GError **error);

/* Calls prepare_policy(), and then does all else that a real run needs: restores an earlier run's
 * change, fills in the record, checks that --apply, --branch or --pr could work, and shows the
 * policy's warnings. A new run's record describes the request even if this fails. */
bool prepare_run(Run *run, GError **error);

/* Tells the user what was brought into the run, and what was left out. Call this once the sandbox
 * is built, before the command starts. */
void prepare_announce(const Run *run);
