/* Chooses the user's tags that a run is given: those on commits in its history. `git describe` and
 * many builds take their version number from them. private_git.c writes them into the run's
 * .git. */
#pragma once

#include "workspace/repository.h"

typedef struct {
    char *packed_refs; /* the tags as lines for git's packed-refs file, or NULL */
    /* The path of a pack with the annotated tags' objects, without ".pack" or ".idx"; or NULL if
     * there are none. */
    char *pack;
} Tags;

/* Fills in `tags`, which starts zeroed, with those in `list` that name a commit in the object
 * directory `view`. `list` is the member `tags` of a RefList (refs.h). The pack is written in
 * `scratch_dir`. */
bool tags_choose(Tags *tags, const char *list, const Repository *repository, const char *view,
                 const char *scratch_dir, GError **error);

void tags_clear(Tags *tags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tags, tags_clear)
