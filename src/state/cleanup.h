/* Removing what a run needed while it lasted, also after its supervisor was killed. */
#pragma once

#include "model/record.h"
#include "state/state.h"
#include "workspace/workspace.h"

/* Names in a run's scratch directory. */
#define SCRATCH_CGROUPS "cgroups"
#define SCRATCH_DISK "disk"
#define SCRATCH_LAYER "layer"
#define SCRATCH_WORKSPACE "workspace"
#define SCRATCH_CHANGE_PACK "untrusted.pack"
#define SCRATCH_OTHERS_PACK "others.pack"
#define SCRATCH_GATE "gate"

/* As soon as the command is dead: if it filled the disk, this makes room for its work and record.
 */
void cleanup_disk(const Scratch *scratch);

/* Removes the working files of capture and the gate, which makes room for the record. */
void cleanup_check(const Scratch *scratch);

/* Once the record is saved. It spares the workspace of a record that has "kept_files" or is idle.
 * `workspace` and `record` may be NULL. */
bool cleanup_scratch(const Scratch *scratch, Workspace *workspace, const Record *record,
                     GError **error);

Workspace *cleanup_reopen(const Scratch *scratch, GError **error);

/* Removes a run altogether. One that is still going is an error. */
bool cleanup_run(const char *state, const char *id, GError **error);
