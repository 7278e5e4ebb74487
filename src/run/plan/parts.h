/* The repositories of a run. Each repository is a "part", with its own workspace, change set, id
 * and record, so every command that takes a run's id also takes a part's. The first part is the run
 * itself, and exists even if the run has no repository. The supervisor keeps the parts in a
 * GPtrArray that owns them. `state` is always the path of Postern's state directory. */
#pragma once

#include "forge/client.h"
#include "run/launch.h"
#include "state/state.h"
#include "workspace/workspace.h"

typedef struct {
    Scratch *scratch; /* the part's id and its locked temporary directory */
    Record *record;
    Workspace *workspace; /* NULL if the run has no repository, and until parts_open() */
    Remote *remote;       /* the repository's `origin`, or NULL */
} Part;

/* Returns a list with just the first part of a new run. `id` is the run's id, or NULL to choose
 * one. */
GPtrArray *parts_new(const char *state, const char *id, GError **error);

/* Returns a list with the one part of the idle thread `id`, and marks its record, in memory, as
 * running. Fails with ERROR_BUSY if the thread is not idle. Sets *lock to the descriptor of the
 * thread's lock, which the caller closes. */
GPtrArray *parts_resume(const char *state, const char *id, int *lock, GError **error);

typedef struct {
    const char *state;
    const Launch *launch;
    Policy *policy;
    const Forge *forge;
    const Identity *identity; /* the host user that the run's processes have */
    const char *branch;       /* the remote branch that the run may push to, or NULL */
    const Observer *observer;
    RunExecutor execute;        /* runs each repository's setup; NULL to leave the setups out */
    const GPtrArray *own_files; /* absolute paths to copy into the first workspace; or NULL */
} PartsOptions;

/* For each repository that the launch names: adds a part if it is not the first, makes the
 * workspace, adds the repository's trusted settings to the policy, and provides its setup. A
 * resumed thread reopens its existing workspace instead. */
bool parts_open(GPtrArray *parts, const PartsOptions *options, GError **error);

/* Returns a new list of Remote, with the origin of each part that has one. */
GPtrArray *parts_remotes(const GPtrArray *parts);

/* Makes the first record and the others refer to each other, and copies the fields that they share
 * (RECORD_SHARED) from the first. */
void parts_link_records(const GPtrArray *parts);

/* Calls parts_link_records(), and saves every part's record. */
bool parts_save(const char *state, const GPtrArray *parts, GError **error);
