/* What changed in a run's files only because it moved to someone else's commit: by a checkout, a
 * pull, a rebase or a reset. This works out the commit `from` of change_set.h, which is the files
 * that the run would have ended with had it moved and done nothing else.
 *
 * Every file of `from` comes from trusted commits. The run's tip only chooses among them. */
#pragma once

#include "change/commits/merge.h"

typedef struct {
    const char *const *trusted; /* commits that are not the run's; some may be absent */
    /* The run may have put the user's uncommitted work aside, in a stash or on a branch. So where
     * the tip lacks that work, this is no edit. */
    bool is_set_aside;
} Moves;

/* *from stays NULL if it is the base. *moved_to is a commit that the run moved to, or NULL if no
 * file came with a move. */
bool moves_find_from(const Merger *merger, const Moves *moves, char **from, char **moved_to,
                     GError **error);
