/* A run may move to someone else's commit, by a checkout, pull, rebase or reset. What changes in
 * its files that way is not its work, so the gate must not judge it and apply must not write it.
 * This module makes the commit `from`, which has the files that the run would have ended with if it
 * had moved and done nothing else. The run's edits are then the difference between `from` and the
 * run's last commit, its "tip". The "base" is the commit that the run started from.
 *
 * Every file in `from` comes from trusted commits. The run's untrusted tip only chooses among
 * them. */
#pragma once

#include "change/commits/merge.h"

typedef struct {
    /* The ids of commits that the run did not make; some may be missing here. */
    const char *const *trusted;
    /* The run may have put the user's uncommitted work in a stash or on a branch. So where the tip
     * lacks that work, the run is not taken to have deleted it. */
    bool is_set_aside;
} Moves;

/* Sets *from to the new commit's id, or leaves it NULL if `from` is just the base. Sets *moved_to
 * to a commit that the run moved to, or leaves it NULL if no file changed through a move. */
bool moves_find_from(const Merger *merger, const Moves *moves, char **from, char **moved_to,
                     GError **error);
