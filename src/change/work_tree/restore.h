/* Reverses what a journal lists, and keeps what the user has done since. A path that is as it was
 * before the apply is left alone, so this also serves for an apply or an undo that was killed. */
#pragma once

#include "change/work_tree/journal.h"

#define RESTORE_EDITED_SUFFIX ".edited"

typedef struct {
    const Journal *journal;
    Install *install;
    const char *scratch_dir;
    const char *command; /* for messages: "postern undo RUN" */
    bool force;          /* a file in conflict is restored, and the edited one is kept beside it */
    bool only_check;     /* find conflicts, and change nothing */
    Entries *edited;     /* gets the new name of each file that is kept so */
} Restore;

/* All of it or none. For a conflict the error has the code ERROR_CONFLICT. */
bool restore_journal(const Restore *restore, GError **error);
