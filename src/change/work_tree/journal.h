/* The undo journal of one `postern apply`: every file that the apply changes, before and after, and
 * any move of the branch. Apply writes it before it changes anything. restore.h reverses it, for
 * `postern undo` or after an apply was killed.
 *
 * A journal is two files. PATH is JSON, and PATH.data has the contents, one after another. Those
 * are the exact bytes in the work tree, with no conversion by git. */
#pragma once

#include "base/json.h"
#include "change/work_tree/branch_move.h"
#include "change/work_tree/file_version.h"
#include "change/work_tree/install.h"

typedef struct {
    char *path;
    FileVersion before;
    FileVersion after;
} JournalFile;

typedef struct {
    GArray *files;   /* of JournalFile */
    Entries *dirs;   /* the modes of the directories that were above, at or under those paths */
    BranchMove move; /* its `ref` is NULL if the branch did not move */
    json_t *note;    /* the caller's own data, as given to journal_write() */
} Journal;

/* Writes the journal for `edits` at `path`, and flushes it to disk. Call it when the new files are
 * in the temporary directory of `install`, and before install_place(). */
bool journal_write(const char *path, const Install *install, Entries *edits, const BranchMove *move,
                   json_t *note, GError **error);

/* If there is no journal at `path`, the error has the code ENOENT. */
Journal *journal_read(const char *path, GError **error);
void journal_free(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_free)

/* The size of the contents that the journal at `path` holds; 0 if there is none. */
guint64 journal_bytes(const char *path);

bool journal_remove(const char *path, GError **error);
