/* The repositories of a run. Each is a part, with a workspace, a change set and a record of its
 * own, so that all that can be done with a run can be done with a part. The first part is the run
 * itself, and is there even if the run has no repository. */
#pragma once

#include "forge/client.h"
#include "run/launch.h"
#include "state/state.h"
#include "workspace/workspace.h"

typedef struct {
    Scratch *scratch;
    Record *record;
    Workspace *workspace; /* or NULL */
    Remote *remote;       /* its origin, or NULL */
} Part;

/* A list with the first part in it. `id` is NULL for a new one. */
GPtrArray *parts_new(const char *state, const char *id, GError **error);

/* The same for a thread that is idle. The error has the code ERROR_BUSY if it is not. *lock is the
 * thread's. */
GPtrArray *parts_resume(const char *state, const char *id, int *lock, GError **error);

typedef struct {
    const char *state;
    const Launch *launch;
    Policy *policy;
    const Forge *forge;
    const Identity *identity;
    const char *branch; /* that may be pushed, or NULL */
    const Observer *observer;
    RunExecutor execute; /* runs each repository's setup; NULL to leave the setups out */
} PartsSetting;

/* Makes a workspace for each repository of the options, and adds what they ask for to the policy.
 */
bool parts_open(GPtrArray *parts, const PartsSetting *setting, GError **error);

/* Their origins, each once, as a list of Remote. */
GPtrArray *parts_remotes(const GPtrArray *parts);

/* Links the records, and gives the later ones what they need of the first. */
void parts_describe(const GPtrArray *parts);

bool parts_save(const char *state, const GPtrArray *parts, GError **error);
