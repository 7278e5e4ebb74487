/* Keeps a run's record true when `postern sync` carries the user's later edits into the run.
 *
 * The user's work tree and the run's have a common ancestor: the run's base, with whatever has been
 * applied (work_tree/applied.h). What the user's tree has beyond that ancestor is their edit. Once
 * the run has such an edit too, it is added to the base, which holds the user's uncommitted work
 * (commits/change_set.h). So it is never the run's change, and is protected and left out of
 * publication like the work that the run started with. It is also added to the ancestor.
 *
 * The files are written first and the record afterwards, since an ancestor that is too old loses
 * nothing. The edits are noted beforehand as pending, so that after a kill it can be worked out
 * which of them arrived. The caller holds the record's lock, and cache_hold(). */
#pragma once

#include "change/commits/merge.h"

typedef struct {
    const char *state;
    Record *record;
    Merger *merger; /* can read the base, the ancestor and the run's tip, if it was asked for */
    char *ancestor;
    Entries *before; /* the ancestor's entry at each path of `after` */
    Entries *after;  /* the user's edits */
} SyncedBase;

/* Fills in `synced`, with no edits yet. `scratch_dir` is empty. `more_objects` is an object
 * directory that the merger is to read too, or NULL. */
bool synced_base_open(SyncedBase *synced, const char *scratch_dir, const char *more_objects,
                      GError **error);

/* Saves the record with `after` as the pending edits. Call this before the run's files change. */
bool synced_base_begin(const SyncedBase *synced, GError **error);

/* Adds `taken`, those of the edits that the run now has, to the base and the ancestor. Does not
 * save the record, whose change must be collected again before it is used. */
bool synced_base_advance(const SyncedBase *synced, Entries *taken, GError **error);

/* For a record that has pending edits and a change that was just collected: advances by the edits
 * that the run has. */
bool synced_base_settle(const char *state, Record *record, const char *scratch_dir, GError **error);

void synced_base_clear(SyncedBase *synced);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SyncedBase, synced_base_clear)
