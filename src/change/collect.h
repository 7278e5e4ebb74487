/* From a workspace to a change set on disk and a verdict in the record. */
#pragma once

#include "model/record.h"
#include "state/approval.h"
#include "state/state.h"
#include "workspace/workspace.h"

typedef struct {
    const char *state;
    const Scratch *scratch;
    Workspace *workspace;
    const GPtrArray *secrets; /* or NULL, for those that were kept with the run */
    const Observer *observer;
    const Approvals *approvals; /* or NULL, if nobody is to be asked */
    bool is_live;               /* it is a thread's, whose sandbox is up */
} Collection;

/* Sets the members of verdict.h and kept.h. If the work could not be made into a change set, it
 * sets "kept_files" to where the files are, and the workspace must be kept. So it does if the run's
 * secrets cannot be had; the verdict is then an error, and the change set can only be read. */
void collect_run(const Collection *given, Record *record);
