/* What a run left in a work tree beyond its HEAD, looking only where it touched the tree.
 *
 * That is what `git add -A` would find, with one difference: a file that was there at the start and
 * is still on disk stays, even if git no longer tracks it or now ignores it. */
#pragma once

#include "workspace/git/index_file.h"
#include "workspace/git/work_tree.h"

enum {
    UNCOMMITTED_DEPTH_MAX = 128,
    UNCOMMITTED_FILES_MAX = 1000000,
};

typedef struct {
    const WorkTree *tree;
    int tree_fd;
    const IndexFile *checkout_index; /* the files at the start */
    const IndexFile *index; /* the run's: it says what the run meant to track; may be NULL */
    Entries *external;      /* what the base has where the manifest has submodule or LFS content */
    Entries *committed;     /* where the run's HEAD differs from the base */
    Entries *touched;       /* only its paths count */
    Entries *excluded;      /* the same; nothing at or under them is taken */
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
} UncommittedFiles;

bool uncommitted_files_find(const Search *search, UncommittedFiles *found, GError **error);
void uncommitted_files_clear(UncommittedFiles *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UncommittedFiles, uncommitted_files_clear)
