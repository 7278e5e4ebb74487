/* A list of changes to a git index, which can be stored as text and applied without running git. A
 * run's files are checked out from a commit that has the user's whole work tree. Postern applies
 * such edits to that checkout's index, so that files which were unstaged or untracked for the user
 * are so in the run too. */
#pragma once

#include "workspace/git/index_file.h"

/* Each value is also the kind's letter in the text form. */
typedef enum {
    INDEX_EDIT_PLAIN = '=',  /* an ordinary entry */
    INDEX_EDIT_INTENT = 'N', /* from `git add -N` */
    /* The entry is what a filter, such as Git LFS, makes of the checked-out file. So the stat data
     * in the original index is still valid for it. */
    INDEX_EDIT_FILTERED = 'F',
} IndexEditKind;

typedef struct {
    IndexEditKind kind;
    Entry entry; /* the empty entry removes the path from the index */
} IndexEdit;

/* Maps a path to an IndexEdit, in the order of git's index. */
typedef GTree IndexEdits;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IndexEdits, g_tree_unref)

IndexEdits *index_edits_new(void);
void index_edits_set(IndexEdits *edits, const char *path, IndexEditKind kind, const Entry *entry);

/* The text form is a line for each path: "KIND MODE ID PATH", with the path in C's escapes. */
char *index_edits_format(IndexEdits *edits);
IndexEdits *index_edits_parse(const char *text, GError **error);

/* Returns the bytes of an index file that is `original` with `edits` made. Every other path keeps
 * its stat data, so that git need not read those files. */
GString *index_edits_apply(IndexEdits *edits, const IndexFile *original);
