/* A slot of the pool, holding the files of one commit.
 *
 *   tree/   the files, owned by the run's host id: an overlay's lower layer, or a run's own copy
 *   git/    the git directory that made them, whose index is the manifest; no run is shown it
 *   holes   the files that were taken out of tree/ because a run had touched them
 *
 * Git writes tree/ from inside a sandbox. That gives the files their owner, and makes the index's
 * stat data what git will see inside a run. */
#pragma once

#include "sandbox/identity.h"
#include "workspace/git/index_file.h"
#include "workspace/store/snapshot.h"

typedef struct {
    char *slot;
    char *label; /* what the slot holds now; NULL if that is not known */
    Identity identity;
    bool sha256;
} Checkout;

/* Takes a slot for one run alone, and fills the holes that the last run left in it. */
bool checkout_claim_copy(Checkout *checkout, const Store *store, GError **error);

/* Takes a slot that runs of the same snapshot share, and that none of them writes. */
bool checkout_claim_shared(Checkout *checkout, const Store *store, const Snapshot *snapshot,
                           GError **error);

/* Makes the slot hold the snapshot, rewriting only the files that differ. */
bool checkout_move(Checkout *checkout, const Store *store, const Snapshot *snapshot,
                   GError **error);

char *checkout_tree_path(const Checkout *checkout);
char *checkout_index_path(const Checkout *checkout);
IndexFile *checkout_read_index(const Checkout *checkout, GError **error);

/* Removes all that a run touched in its copy, and declares the rest fit for the next run. */
bool checkout_repair(const Checkout *checkout, const IndexFile *checkout_index,
                     const GPtrArray *touched, GError **error);

/* Removes the files, for a copy that is past repair. */
bool checkout_discard(const Checkout *checkout, GError **error);

void checkout_clear(Checkout *checkout);

/* The config that makes git follow `info/sparse-checkout` as the repository does; may be empty. */
const char *checkout_sparse_config(const Repository *repository);
