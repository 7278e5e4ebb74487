/* The view that adds the user's work tree to the history: the base, the checkout commit, and the
 * staged versions that neither has.
 *
 * The view is named by a hash of all that it is made of. So if the file caches know every file, and
 * the view exists, no git runs and no file is read. */
#pragma once

#include "workspace/store/snapshot.h"

/* Sets the snapshot's base and checkout, and replaces its view if that lacks anything. `supplied`
 * is from supplied_list(). */
bool work_view_add(Snapshot *snapshot, const SnapshotRequest *request, const Status *status,
                   Entries *supplied, GError **error);
