/* The gate's one verdict on a result of a run, which every later command goes by. */
#pragma once

#include "state/approval.h"

typedef struct {
    const json_t *record; /* for the repository, the upstreams and the gate's settings */
    /* {"tip", "leftover", "findings"}; "findings" are capture's. No tip is no change. */
    const json_t *result;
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

/* {"gate", "changes", "tip", "from", "moved_to"}, as in a record. It has a "tip" only if there is a
 * change set at `pack_path`. Whatever goes wrong is the verdict "error". */
json_t *judgement_make(const Judgement *judgement);

/* The same for a failure ahead of the gate. */
json_t *judgement_of_error(const char *message);
