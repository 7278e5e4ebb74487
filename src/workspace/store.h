/* Postern's own copy of a repository's objects.
 *
 * The store is a set of views, one for each commit that a run has started from. A view is a git
 * object directory that holds what its commit reaches and nothing else, so a sandbox can be shown
 * it whole. It is built under a draft name, appears by one rename, and never changes. A new view
 * hard-links the packs of its nearest ancestor's view, and adds one pack. */
#pragma once

#include "workspace/repository.h"

/* Where a sandbox sees its view. */
#define STORE_INSIDE "/.postern/objects"

typedef struct {
    const Repository *repository;
    const char *dir;
    const char *scratch_dir;
} Store;

/* The path of the commit's view, which is made if there is none. */
char *store_view(const Store *store, const char *commit, GError **error);

typedef struct {
    char *path; /* an object directory to write in */
    int lock_fd;
} StoreDraft;

/* A draft that starts with all that the view `parent` has; NULL starts it empty. */
StoreDraft *store_draft_new(const Store *store, const char *parent, GError **error);

/* Copies these objects from the user's repository. `ids` has one on each line. */
bool store_draft_copy(const Store *store, const StoreDraft *draft, const char *ids, GError **error);

/* Makes the draft a view, and returns its path. Drafts of one `name` must have the same content. */
char *store_draft_keep(const Store *store, StoreDraft *draft, const char *name, GError **error);

void store_draft_free(StoreDraft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreDraft, store_draft_free)

/* A short name for this boot of the machine. What was written without fsync is trusted only within
 * the boot that wrote it. */
char *store_boot_name(void);
