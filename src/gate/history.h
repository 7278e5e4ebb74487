/* Which commits are new, and which trusted ones they may repeat. */
#pragma once

#include "gate/repo.h"

/* Upstream work that the tip has merged: the trees where it ends, and where it left the base. */
typedef struct {
    Node merged;
    Node fork;
} Import;

typedef struct {
    Commit *base;
    Commit *tip;
    GPtrArray *commits; /* of Commit: what no trusted commit reaches, parents first */
    /* Of Commit: what the base has and the tip lacks. An amend or a rebase repeats these. */
    GPtrArray *replaced;
    GPtrArray *starts; /* of Commit, at least one: what the change as a whole is measured from */
    GArray *imports;   /* of Import */
} History;

/* The arguments are those of GateRequest. */
History *history_read(Repo *repo, const Oid *base, const Oid *tip, char *const *all_upstreams,
                      bool from_merge_base, GError **error);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)
