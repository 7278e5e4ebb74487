/* The store is Postern's cached copy of a repository's git objects. A sandbox never sees the user's
 * own object directory, which also has their stashes and other branches. It sees one view.
 *
 * A view is a git object directory that holds what one run is given and nothing else, so all of it
 * can be mounted in the sandbox. A view never changes. It shares files with other views by hard
 * links, so any other can be removed. A run's view is built in up to three steps, and each is kept
 * as a view under one of these names:
 *
 *   COMMIT   the history of HEAD: the packs of the nearest ancestor that has a view, and one more
 *   refs-*   adds the other refs that the run is given; branch-* keeps the pack for each
 *   work-*   adds the user's uncommitted work (work_view.h); blobs-* keeps the staged versions
 *
 * The one exception, synced-RUN, is described in synced_view.h. */
#pragma once

#include "workspace/store/view_builder.h"

/* Where a sandbox sees its view. */
#define STORE_INSIDE "/.postern/objects"

/* Returns the path of the view that has `commit` and its history, and makes it if there is none. */
char *store_view(const Store *store, const char *commit, GError **error);

/* Returns the path of a view that has all of `head_view`, the view of the commit `head`, and also
 * the history of the commits `tips`. `head` and `head_view` are NULL in a repository with no
 * commit. */
char *store_view_with(const Store *store, const char *head, const char *head_view,
                      char *const *tips, GError **error);

/* Copies blobs from the user's repository into a view that is being built. `ids` has the id of one
 * on each line. */
bool store_add_blobs(const Store *store, const ViewBuilder *builder, const char *ids,
                     GError **error);
