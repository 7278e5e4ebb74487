/* Turns what a run left in its workspace into a stored change set, with the gate's verdict in the
 * record. The supervisor calls this when the run ends; so do recovery, and the commands that look
 * at a live run. The workspace is untrusted: a helper packs it in a sandbox (workspace_capture()),
 * and the gate is the first to read that pack. */
#pragma once

#include "model/record.h"
#include "state/approval.h"
#include "state/state.h"
#include "workspace/workspace.h"

typedef struct {
    const char *state;
    const Scratch *scratch; /* the run's scratch directory */
    Workspace *workspace;
    /* of Secret: values to look for; NULL to load those stored with the run */
    const GPtrArray *secrets;
    const Observer *observer;
    const Approvals *approvals; /* NULL if nobody is to be asked to approve a protected path */
    bool is_live;               /* the run's sandbox is still up */
    bool keeps_date; /* a live change keeps the date of the last, which spares a second capture */
} Collection;

/* Sets the record's fields that judgement.h and kept.h describe, and does not save it. Any failure
 * becomes the verdict "error".
 *
 * If the work could not be made into a change set, this sets the record's `unchecked_dir` to where
 * the files are, and the caller must keep the workspace. That also happens if the run's secrets
 * cannot be loaded; the verdict is then "error", and the change set can be read but not applied or
 * published. */
void collect_run(const Collection *given, Record *record);
