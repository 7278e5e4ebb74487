/* Runs a repository's setup command, such as `npm ci`, and caches the directories that it makes.
 * The cached result is called a layer (workspace/layer.h), and is mounted into later runs.
 * plan/parts.c calls this for each repository of a run.
 *
 * The command is untrusted, and runs in a sandbox of its own, once for each command text and set of
 * input files (manifests, lockfiles and `setup.inputs`). It sees no other file of the repository,
 * and of its history only the nearest tag, so its layer is right for every commit that has the same
 * inputs and tag. */
#pragma once

#include "model/observer.h"
#include "policy/policy.h"
#include "run/launch.h"
#include "state/state.h"
#include "workspace/workspace.h"

typedef struct {
    const char *state;      /* the path of Postern's state directory */
    Policy *policy;         /* gets warnings, and notes of what the setup lacks */
    const Scratch *scratch; /* of the run that needs the setup */
    const Workspace *workspace;
    const Observer *observer;
    const CredentialSource *credentials;
    RunExecutor execute; /* runs the command */
    /* The policy has the settings of all the run's repositories so far. These two count the
     * `setup.run` and `setup.inputs` settings that came from earlier ones, and are to be skipped.
     */
    guint earlier_commands;
    guint earlier_inputs;
    /* Whether this is the run's first repository. A setup from the user's flags or config applies
     * only to the first, but `--setup none` applies to all. */
    bool is_first;
} SetupRequest;

/* Builds the layer unless the cache has it, prepares the workspace to mount it, and describes it in
 * `record->setup`. Does nothing if the repository has no setup command. */
bool setup_provide(const SetupRequest *request, Record *record, GError **error);

/* Adds to `plan` the mounts of the layer in `record->setup`, if there is one. `cache` is where the
 * sandbox should see the package caches that the setup filled, or NULL to leave them out. */
void setup_add_mounts(const char *state, const Scratch *scratch, const Workspace *workspace,
                      const Record *record, const char *cache, MountPlan *plan);
