/* The supervisor's entry point: carries out one run, from working out its policy to saving its
 * record. The command line and a worker's job call it, and so does a review for its agent. The top
 * of run.c describes the steps.
 *
 * In each function, `state` is the path of Postern's state directory, and `observer` shows progress
 * and notices to the user. */
#pragma once

#include "model/exit_codes.h"
#include "model/observer.h"
#include "policy/policy.h"
#include "run/launch.h"
#include "workspace/workspace.h"

/* Carries out the run, and returns its saved record, in which `exit_code` is the code for Postern
 * to exit with. For a thread, returns when the thread's sandbox has shut down.
 *
 * If the run could not be prepared or its sandbox could not be built, the command has not started,
 * and the record has an `error` and the status "failed" (a thread that could not be resumed stays
 * "idle"). Returns NULL if no record could be made or saved. The error's code is then ERROR_BUSY if
 * the thread to resume is in use by another process. */
Record *run_execute(const char *state, const Launch *launch, const Observer *observer,
                    GError **error);

/* Returns the policy that the run would have, for `postern policy` and `postern trust`. Runs
 * neither the command, which may be empty, nor the setup, and saves no record. */
Policy *run_resolve_policy(const char *state, const Launch *launch, const Observer *observer,
                           GError **error);

/* Fills the caches for `postern cache warm`: fetches the repository, checks it out and runs its
 * setup, but not the command. Returns an unsaved record that describes the repository and its
 * setup. */
Record *run_warm_cache(const char *state, const Launch *launch, const Observer *observer,
                       GError **error);
