/* What a run left in a work tree beyond its HEAD, looking only where it touched the tree.
 *
 * That is what `git add -A` would find, with one difference: a file that was there at the start and
 * is still on disk stays, even if git no longer tracks it or now ignores it. */
#pragma once

#include "workspace/git/index_file.h"
#include "workspace/git/work_tree.h"

enum {
    LEFTOVER_DEPTH_MAX = 128,
    LEFTOVER_FILES_MAX = 1000000,
};

typedef struct {
    const WorkTree *tree;
    int tree_fd;
    const IndexFile *manifest; /* the files at the start */
    const IndexFile *index;    /* the run's: it says what the run meant to track; may be NULL */
    Entries *supplied;  /* what the base has where the manifest has submodule or LFS content */
    Entries *committed; /* where the run's HEAD differs from the base */
    Entries *touched;   /* only its paths count */
    Entries *withheld;  /* the same; nothing at or under them is taken */
} Search;

/* Of all but the first, only the paths count. */
typedef struct {
    Entries *edits;     /* those that turn the run's HEAD into its work tree */
    Entries *untracked; /* those of the edits that only keep a file which git no longer tracks */
    Entries *ignored;   /* new files and directories */
    Entries *submodule; /* new or changed in a submodule */
    Entries *deleted;   /* in a submodule */
    Entries *large;     /* not read, and not in the edits */
    Entries *inexact;   /* git would not give back the same bytes */
} Leftovers;

bool leftovers_find(const Search *search, Leftovers *found, GError **error);
void leftovers_clear(Leftovers *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Leftovers, leftovers_clear)

/* Whether `path` is one of these or lies under one. */
bool leftovers_covers(Entries *paths, const char *path);
