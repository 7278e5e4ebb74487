/* Builds a new view, which is a git object directory in Postern's cache (store.h). The view is
 * filled in a temporary directory, and appears under its name by one rename. So no run sees half a
 * view, and several supervisors may build the same view at once. */
#pragma once

#include "workspace/store/store_dir.h"

typedef struct {
    char *path;  /* the temporary object directory */
    int lock_fd; /* keeps other processes from removing `path` as abandoned */
} ViewBuilder;

/* Starts a view with the packs of the view at the path `parent`, or with none if that is NULL. */
ViewBuilder *view_builder_new(const Store *store, const char *parent, GError **error);

/* Adds the packs of the view `from`, as hard links. */
bool view_builder_link_packs(const ViewBuilder *builder, const char *from, GError **error);

/* Adds a pack of objects from the user's repository. Each line of `input` is an object id or, if
 * `walks` is true, a revision whose history is wanted. `source_dir` is from store_source_dir(). */
bool view_builder_pack(const Store *store, const char *source_dir, const ViewBuilder *builder,
                       const char *input, bool walks, GError **error);

/* Renames the temporary directory to the path `view`. If that exists already, it is left as it is,
 * so all views that are built for one path must have the same content. */
bool view_builder_finish(const ViewBuilder *builder, const char *view, GError **error);

/* Also removes the temporary directory, unless it has become a view. */
void view_builder_free(ViewBuilder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ViewBuilder, view_builder_free)
