/* A pool is a cache directory of numbered subdirectories, called slots, each with one checkout of a
 * repository (checkout.h). This module chooses a slot for a run, and tracks which slots are in use.
 *
 * A run claims a slot with a symlink in SLOT/claims/, which points to an empty file in ticket/ in
 * the run's scratch directory. The claim holds for as long as that file exists. So it outlives a
 * killed supervisor, whose run's work may still be in the slot, and ends when the scratch directory
 * is removed.
 *
 * A slot's label is a text that says what the slot holds, such as a commit's id. A slot has a label
 * only while its files are complete, so one without a label is filled from scratch. */
#pragma once

#include "base/error.h"

enum {
    POOL_SLOTS_MAX = 1024,
    POOL_KEPT_MAX = 4, /* slots beyond this number are removed when their runs end */
};

typedef struct {
    const char *dir;         /* the pool's directory */
    const char *scratch_dir; /* of the run that makes the claim */
    /* A slot with this label is shared as it is, even if other runs are using it. NULL asks for a
     * slot that no other run has. */
    const char *share;
} PoolRequest;

/* Claims a slot and returns its path. Sets *label to the label that the slot had, or NULL. Unless
 * that equals `share`, the slot is the caller's alone and its label has been removed. */
char *pool_claim(const PoolRequest *request, char **label, GError **error);

/* Gives the slot a label, which declares that its files are complete. */
bool pool_set_label(const char *slot, const char *label, GError **error);

/* Ends the claims of the run that has `scratch_dir`, and removes the unused slots beyond
 * POOL_KEPT_MAX from the pool that `slot` is in. */
bool pool_release(const char *slot, const char *scratch_dir, GError **error);

/* Claims `slot` for the run that has `scratch_dir`. Other directories of the cache, such as a setup
 * layer, can be claimed in the same way. */
bool pool_add_claim(const char *slot, const char *scratch_dir, GError **error);

/* Whether any run has a claim on the cache directory `slot`. Removes claims that have ended. */
bool pool_is_claimed(const char *slot);
