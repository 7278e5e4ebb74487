/* Removes a run's temporary files, which are in its scratch directory (state.h). The supervisor
 * calls these functions as the run ends. If the supervisor was killed, a later command does. */
#pragma once

#include "model/record.h"
#include "state/state.h"
#include "workspace/workspace.h"

/* Names in a run's scratch directory. */
#define SCRATCH_CGROUPS "cgroups"            /* a file that lists the cgroups to remove */
#define SCRATCH_DISK "disk"                  /* what the run writes to disk outside its workspace */
#define SCRATCH_CACHES "caches"              /* what the run adds to the user's package caches */
#define SCRATCH_LAYER "layer"                /* the run's view of what a setup command built */
#define SCRATCH_WORKSPACE "workspace"        /* the run's private replica of the repository */
#define SCRATCH_CHANGE_PACK "untrusted.pack" /* the run's change, before the gate has seen it */
#define SCRATCH_OTHERS_PACK "others.pack"    /* its other branches, stashes and worktrees */
#define SCRATCH_GATE "gate"                  /* the gate's working files */

/* Removes SCRATCH_DISK and SCRATCH_CACHES. Call this as soon as the run's command is dead: if the
 * command filled the disk, that makes room to store its change set and record. */
void cleanup_disk(const Scratch *scratch);

/* Removes the files that were needed to collect and judge the run's change, which makes room for
 * the record. */
void cleanup_gate_files(const Scratch *scratch);

/* Releases `workspace` and removes the scratch directory. Call this once the record is saved. If
 * the workspace is still needed, because the record has an `unchecked_dir` or is that of an idle
 * thread, only SCRATCH_DISK is removed. `workspace` and `record` may be NULL. */
bool cleanup_scratch(const Scratch *scratch, Workspace *workspace, const Record *record,
                     GError **error);

/* Opens the workspace that an earlier process left in the scratch directory. */
Workspace *cleanup_reopen_workspace(const Scratch *scratch, GError **error);

/* Removes everything that is stored of the run, its record included. Fails if the run is still
 * going. */
bool cleanup_run(const char *state, const char *id, GError **error);
