/* The other direction of --live: applies as much of a run's change as can go to the user's work
 * tree without a decision of theirs. A file that the gate refuses, that conflicts, or that `postern
 * apply` would hold back or take only with --force, waits, and the rest goes on without it. */
#pragma once

#include "model/record.h"
#include "workspace/git/entries.h"

typedef struct {
    const char *state;
    const GPtrArray *secrets; /* of Secret: the values for the gate to look for */
    /* Files that were found to need --force, with the run's entry at that time. They are not tried
     * again while that is the same. The caller keeps this from one call to the next. */
    Entries *needing_force;
    Entries *written; /* gets the files that were written or deleted; may be NULL */
} LiveApply;

/* `record` has a change that was just collected, and the caller holds its lock. What waits is
 * afterwards in its `sync.to_user`, and it is saved. A failure leaves the work tree as it was. */
bool live_apply(const LiveApply *live, Record *record, GError **error);
