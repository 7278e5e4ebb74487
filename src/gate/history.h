/* Works out, for the gate, which commits of a change set are new and must be judged, and which
 * trusted commits they may merely repeat, as after a rebase or a merge. The base and the upstreams
 * are trusted; the tip is not. */
#pragma once

#include "gate/repo.h"

/* Trusted upstream work that the tip has merged. */
typedef struct {
    Node merged; /* the root tree of the last upstream commit that was merged */
    Node fork;   /* the root tree of the commit at which that work left the base's history */
} Import;

typedef struct {
    Commit *base;
    Commit *tip;
    GPtrArray *commits; /* of Commit: those that no trusted commit reaches, parents first */
    /* Of Commit: those that the base has and the tip lacks. An amend or a rebase repeats them. */
    GPtrArray *replaced;
    /* Of Commit, at least one: the base or the merge bases, from which the whole change is
     * measured. */
    GPtrArray *starts;
    GArray *imports; /* of Import */
} History;

/* Reads the history from `repo`. The arguments are described in GateRequest (client.h). */
History *history_read(Repo *repo, const Oid *base, const Oid *tip, char *const *all_upstreams,
                      bool from_merge_base, GError **error);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)
