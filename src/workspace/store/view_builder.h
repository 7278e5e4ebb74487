/* How a view of the store is made: under a draft name, from which it appears by one rename. */
#pragma once

#include "workspace/repository.h"

typedef struct {
    const Repository *repository;
    const char *dir;
    const char *scratch_dir;
} Store;

/* Where the view of this name is, or would be. */
char *store_path(const Store *store, const char *name);

/* Whether the view exists. If so, it is marked as used now, for the cache's clean-up. */
bool store_touch(const char *view);

/* SHA-256, in hexadecimal. */
char *store_hash(const char *text);

/* A short name for this boot of the machine. What was written without fsync is trusted only within
 * the boot that wrote it. */
char *store_boot_name(void);

/* The names in an object directory's pack/ that end in `suffix`. */
GPtrArray *store_list_packs(const char *view, const char *suffix);

/* Makes a git directory that reads the user's objects, and in which no setting of theirs applies.
 */
char *store_source_dir(const Store *store, GError **error);

typedef struct {
    char *path; /* an object directory to write in */
    int lock_fd;
} StoreDraft;

/* A draft that starts with the packs of the view `parent`; NULL starts it empty. */
StoreDraft *store_draft_new(const Store *store, const char *parent, GError **error);

/* Adds the packs of the view `from`, as hard links. */
bool store_draft_link_packs(const StoreDraft *draft, const char *from, GError **error);

/* Adds a pack of the user's objects. `input` has a line for each object or, if `walks`, for each
 * revision. `source_dir` is from store_source_dir(). */
bool store_draft_pack(const Store *store, const char *source_dir, const StoreDraft *draft,
                      const char *input, bool walks, GError **error);

/* Makes the draft the view at this path. All drafts for one path must have the same content. */
bool store_draft_keep(const StoreDraft *draft, const char *view, GError **error);

void store_draft_free(StoreDraft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreDraft, store_draft_free)
