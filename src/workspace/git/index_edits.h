/* How the user's index differs from the index of a run's checkout. The checkout holds the files as
 * they are in the work tree, so these are the paths that are unstaged or untracked. */
#pragma once

#include "workspace/git/index_file.h"

/* Each is also its letter in the text form. */
typedef enum {
    INDEX_EDIT_PLAIN = '=',
    INDEX_EDIT_INTENT = 'N', /* from `git add -N` */
    /* The entry is what a filter makes of the file, so the manifest's stat data holds for it. */
    INDEX_EDIT_FILTERED = 'F',
} IndexEditKind;

typedef struct {
    IndexEditKind kind;
    Entry entry; /* empty for a path that the user's index does not have */
} IndexEdit;

/* Path to IndexEdit, in the order of git's index. */
typedef GTree IndexEdits;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IndexEdits, g_tree_unref)

IndexEdits *index_edits_new(void);
void index_edits_set(IndexEdits *edits, const char *path, IndexEditKind kind, const Entry *entry);

/* The text form is a line for each path: "KIND MODE ID PATH", with the path in C's escapes. */
char *index_edits_format(IndexEdits *edits);
IndexEdits *index_edits_parse(const char *text, GError **error);

/* The bytes of an index that is `manifest` with these edits. Every other path keeps its stat data,
 * so git need not read those files. */
GString *index_edits_apply(IndexEdits *edits, const IndexFile *original);
