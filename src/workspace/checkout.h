/* A checkout is a cached directory with the files of one commit. It is reused from run to run, so
 * that a start writes only the files that differ. The workspace code claims one from a pool
 * (pool.h), where it is a numbered directory, or "slot", with these parts:
 *
 *   tree/   the files, owned by the run's host user. Either runs share them as the read-only lower
 *           layer of an overlay, or one run at a time writes in them as its private copy
 *   git/    the git directory that checked them out. No run can see it, so its index is a trusted
 *           list of what tree/ should hold
 *   holes   the paths that were removed from tree/ because a run had touched them
 *
 * Git writes tree/ from inside a sandbox. That gives the files the right owner, and makes the stat
 * data in the index match what git will see inside a run. */
#pragma once

#include "sandbox/identity.h"
#include "workspace/git/index_file.h"
#include "workspace/store/snapshot.h"

typedef struct {
    char *slot;        /* the slot's path */
    char *label;       /* says which commit the slot holds; NULL if that is not known */
    Identity identity; /* the owner of the files; the caller sets it before a claim */
    bool sha256;       /* the repository's object ids are SHA-256 */
} Checkout;

/* Claims a slot as one run's private copy, and checks out again the files that were removed after
 * the last run. Call checkout_move() next. */
bool checkout_claim_copy(Checkout *checkout, const Store *store, GError **error);

/* Claims a read-only slot that holds the files of `snapshot`, and fills one if there is none. Runs
 * that start from the same files share the slot. */
bool checkout_claim_shared(Checkout *checkout, const Store *store, const Snapshot *snapshot,
                           GError **error);

/* Makes the slot hold the files of `snapshot`, and rewrites only those that differ. */
bool checkout_move(Checkout *checkout, const Store *store, const Snapshot *snapshot,
                   GError **error);

char *checkout_tree_path(const Checkout *checkout);
char *checkout_index_path(const Checkout *checkout);
IndexFile *checkout_read_index(const Checkout *checkout, GError **error);

/* Cleans a private copy after a run: removes everything at or under the `touched` paths (from
 * touched_paths.h), lists the removed files in `holes`, and marks the slot as usable again. */
bool checkout_repair(const Checkout *checkout, const IndexFile *checkout_index,
                     const GPtrArray *touched, GError **error);

/* Removes all the files in the slot. Use it when checkout_repair() cannot be used or has failed. */
bool checkout_discard(const Checkout *checkout, GError **error);

void checkout_clear(Checkout *checkout);

/* The lines of git config that turn on sparse checkout as `repository` has it, or "". */
const char *checkout_sparse_config(const Repository *repository);
