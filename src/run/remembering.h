/* What a run leaves so that a person can come back to it: its name, its options, its agent's
 * conversation and the dependencies that it installed. Also hands the last two on to a follow-up.
 * The functions are in the order in which the supervisor calls them. */
#pragma once

#include "run/context.h"

/* Once the policy is complete and the workspace is ready: checks --name, and gives a follow-up the
 * earlier run's conversation and dependencies. */
bool remembering_prepare(Run *run, GError **error);

/* Stores the options of a thread, or of a run with an agent, and notes the prompt in the record.
 * Appends to `to_seal`, a list of Secret, the values to store with the run's secrets. */
bool remembering_store_request(Run *run, GPtrArray *to_seal, GError **error);

/* Once the sandbox is built: names the run. One that fails before that takes no name. */
bool remembering_start(Run *run, GError **error);

/* Once the record is saved, and before the workspace is removed: keeps the dependencies. A
 * follow-up that did not start gives up what remembering_prepare() gave it. */
void remembering_finish(const Run *run);
