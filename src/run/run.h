/* One run, from its policy to its record. */
#pragma once

#include "model/exit_codes.h"
#include "model/observer.h"
#include "policy/policy.h"
#include "run/launch.h"
#include "workspace/workspace.h"

/* Returns the record, which is saved and has the "exit_code". If a wall could not be built, its
 * status is "failed" and the command has not started. NULL if not even that could be kept, or if a
 * thread could not be woken: with the code ERROR_BUSY if another process has it. */
Record *run_execute(const char *state, const Launch *launch, const Observer *observer,
                    GError **error);

/* Goes only as far as the policy that such a run would have, and leaves no record. The command may
 * be empty. */
Policy *run_rehearse(const char *state, const Launch *launch, const Observer *observer,
                     GError **error);

/* The same, but it runs the setup, and returns the record that it has by then. */
Record *run_warm(const char *state, const Launch *launch, const Observer *observer, GError **error);
