/* How a view of the store is made: under a draft name, from which it appears by one rename. */
#pragma once

#include "workspace/store/store_dir.h"

typedef struct {
    char *path; /* an object directory to write in */
    int lock_fd;
} ViewBuilder;

/* A draft that starts with the packs of the view `parent`; NULL starts it empty. */
ViewBuilder *view_builder_new(const Store *store, const char *parent, GError **error);

/* Adds the packs of the view `from`, as hard links. */
bool view_builder_link_packs(const ViewBuilder *builder, const char *from, GError **error);

/* Adds a pack of the user's objects. `input` has a line for each object or, if `walks`, for each
 * revision. `source_dir` is from store_source_dir(). */
bool view_builder_pack(const Store *store, const char *source_dir, const ViewBuilder *builder,
                       const char *input, bool walks, GError **error);

/* Makes the draft the view at this path. All drafts for one path must have the same content. */
bool view_builder_finish(const ViewBuilder *builder, const char *view, GError **error);

void view_builder_free(ViewBuilder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ViewBuilder, view_builder_free)
