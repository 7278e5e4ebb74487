/* The gate's one verdict on a result of a run, which every later command goes by. */
#pragma once

#include "model/record.h"
#include "state/approval.h"

typedef struct {
    const char *state;
    const Record *record;    /* for the repository, the upstreams and the gate's settings */
    const RunResult *result; /* with no tip, there is no change */
    bool may_have_moved;
    int pack_fd;           /* untrusted */
    const char *pack_path; /* gets the objects of the change set, and is on disk on return */
    const char *dir;       /* for scratch; it is made afresh */
    const GPtrArray *secrets;
    const Approvals *approvals; /* or NULL */
    /* A change of the same run that passed and is applied, and its pack; or NULL. What the result
     * shares with that is not delivered again. */
    const char *applied_tip;
    const char *applied_pack_path;
} Judgement;

/* Sets `gate`, `changes`, `tip`, `from` and `moved_to` of `into`, which may be the judgement's own
 * record. There is a `tip` only if there is a change set at `pack_path`. Whatever goes wrong gives
 * the verdict "error". */
void judgement_make(const Judgement *judgement, Record *into);

/* Sets those fields for a failure that came before the gate could be asked. Takes `cause`. */
void judgement_fail(const char *state, GError *cause, Record *into);
