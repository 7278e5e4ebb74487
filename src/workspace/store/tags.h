/* The tags on the history that a run is given, from which `git describe` and many builds take their
 * version. */
#pragma once

#include "workspace/repository.h"

typedef struct {
    char *packed_refs;
    char *pack; /* the objects of annotated tags, without ".pack" or ".idx"; or NULL */
} Tags;

/* Keeps those that name a commit in `view`. `list` is the `tags` of a RefList. */
bool tags_choose(Tags *tags, const char *list, const Repository *repository, const char *view,
                 const char *scratch_dir, GError **error);

void tags_clear(Tags *tags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tags, tags_clear)
