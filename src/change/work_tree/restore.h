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
    Entries *edited; /* gets the new path of each edited file that `force` keeps */
} Restore;

/* Restores every file, or none. A conflict is an error with the code ERROR_CONFLICT. */
bool restore_journal(const Restore *restore, GError **error);
