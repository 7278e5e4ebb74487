/* Adds the user's uncommitted work to the history that a run is given, for snapshot.c. The result
 * is a view, which is a git object directory in Postern's cache (store.h). It has the two commits
 * below, and the staged versions of files that are in neither.
 *
 * The view is named by a hash of all that it is made of. So if no file has changed since an earlier
 * run (file_cache.h) and the view still exists, no git runs and no file is read. */
#pragma once

#include "workspace/store/status.h"
#include "workspace/store/store.h"

typedef struct {
    const Store *store;
    const Status *status; /* what is uncommitted */
    Entries *external;    /* the submodule and LFS files, from external_content_list() */
    /* The path of the view with the history; NULL if there is none. */
    const char *history_view;
    bool is_minimal; /* leave out the versions of files that only the index has */
} WorkViewRequest;

/* The caller frees the strings, even after a failure. */
typedef struct {
    char *base;     /* the id of HEAD, or of a commit on top of it with the uncommitted work */
    char *checkout; /* `base`, or a commit on top of it with the submodule and LFS files */
    char *view;     /* the view's path; the same as `history_view` if that lacks nothing */
    bool is_dirty;  /* the user has uncommitted work, or no commit yet */
} WorkView;

/* Finds or builds the view, and fills in `made`, which starts zeroed. */
bool work_view_make(const WorkViewRequest *request, WorkView *made, GError **error);
