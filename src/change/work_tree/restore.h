/* The core of `postern undo`: reverses the apply that a journal (journal.h) describes, and keeps
 * the edits that the user has made since. A path that is already as it was before the apply is left
 * alone, so this also cleans up after an apply or an undo that was killed. */
#pragma once

#include "change/work_tree/journal.h"

#define RESTORE_EDITED_SUFFIX ".edited"

typedef struct {
    const Journal *journal;
    Install *install; /* the locked work tree */
    const char *scratch_dir;
    const char *command; /* for messages: "postern undo RUN" */
    /* Where the user's later edits conflict, restore the file anyway, and keep the edited one
     * beside it, with RESTORE_EDITED_SUFFIX added to its name. */
    bool force;
    bool only_check; /* find conflicts, and change nothing */
    /* With `only_check`, from restore_new_preview(), or NULL. It gets the files as they would be,
     * so that the next check is of the journal before this one. */
    GHashTable *preview;
    Entries *edited; /* gets the new path of each edited file that `force` keeps */
} Restore;

GHashTable *restore_new_preview(void);

/* Restores every file, or none. A conflict is an error with the code ERROR_CONFLICT. */
bool restore_journal(const Restore *restore, GError **error);
