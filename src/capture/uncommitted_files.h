/* The part of postern-capture that finds what a run left uncommitted in one work tree. It looks
 * only at the paths that the run touched. The tree is untrusted, and no symlink in it is followed.
 *
 * The result is what `git add -A` would find, with one difference: a file that was there at the
 * start and is still on disk stays, even if git no longer tracks it or now ignores it. */
#pragma once

#include "workspace/git/index_file.h"
#include "workspace/git/work_tree.h"

enum {
    UNCOMMITTED_DEPTH_MAX = 128, /* of new directories; past either limit, the search fails */
    UNCOMMITTED_FILES_MAX = 1000000,
};

/* Where to look. The "base" is the commit that the run started from. */
typedef struct {
    const WorkTree *tree;
    int tree_fd;                     /* the top of `tree` */
    const IndexFile *checkout_index; /* lists the files that were checked out at the start */
    /* The run's own index, which says what the run meant to track; may be NULL. */
    const IndexFile *index;
    /* The base's entries at the paths where submodule or LFS content was checked out. */
    Entries *external;
    Entries *committed; /* the entries of the run's HEAD that differ from the base */
    Entries *touched;   /* the paths at or under which something may have changed */
    Entries *excluded;  /* the paths at or under which nothing is taken */
    bool is_live;       /* the run may be writing the files */
    int written_fd;     /* see busy_files.h */
} Search;

/* What was found. In all sets but `edits`, only the paths mean anything. */
typedef struct {
    Entries *edits; /* the edits that turn the run's HEAD into its work tree */
    /* The paths in `edits` that only keep a file which the run stopped tracking. */
    Entries *untracked;
    Entries *ignored;   /* new files and directories that an ignore rule matches */
    Entries *submodule; /* new or changed files in a submodule */
    Entries *deleted;   /* files that were deleted in a submodule */
    Entries *large;     /* files past the size limits, which are not read and not in `edits` */
    Entries *inexact;   /* files whose exact bytes a commit would not hold */
    Entries *busy;      /* files that are being written, which are not in `edits` */
} UncommittedFiles;

/* Fills in `found`, and stores the blobs of its edits through the git of `search->tree`. */
bool uncommitted_files_find(const Search *search, UncommittedFiles *found, GError **error);
void uncommitted_files_clear(UncommittedFiles *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UncommittedFiles, uncommitted_files_clear)
