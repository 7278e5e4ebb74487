/* Postern's own copy of a repository's objects.
 *
 * The store is a set of views. A view is a git object directory that holds what a run is given and
 * nothing else, so a sandbox can be shown it whole. A view never changes, and needs no other: it
 * shares their files by hard links. They are built in three steps, each on the one before:
 *
 *   COMMIT    what HEAD reaches: the packs of its nearest ancestor's view, and one more
 *   refs-*    that, and a pack from branch-* for each further ref that is not in HEAD's history
 *   work-*    that, and the uncommitted work (work_view.h), with staged versions from blobs-* */
#pragma once

#include "workspace/store/view_builder.h"

/* Where a sandbox sees its view. */
#define STORE_INSIDE "/.postern/objects"

/* The path of the commit's view, which is made if there is none. */
char *store_view(const Store *store, const char *commit, GError **error);

/* The path of a view that has the view of `head`, and all that `tips` reach. `head` and its view
 * are NULL before the first commit. */
char *store_view_with(const Store *store, const char *head, const char *head_view,
                      char *const *tips, GError **error);

/* Adds these blobs of the user's repository to a draft. `ids` has one on each line. */
bool store_add_blobs(const Store *store, const ViewBuilder *builder, const char *ids,
                     GError **error);
