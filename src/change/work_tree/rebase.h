/* Works out how a run's commits go onto the user's current branch. */
#pragma once

#include "change/commits/merge.h"
#include "change/work_tree/branch_move.h"

/* Fills in `move`, and copies the objects that it needs into the user's repository. The commits are
 * those of replay_as_made(), made again on the branch unless they sit on it, and signed if the user
 * signs. Those that the branch has are left out; if that is all, `move->ref` is NULL. If the run
 * only amended, squashed or reordered the user's commits, it is a conflict unless `may_rewrite`
 * lets its commits replace those. `command` is for the message about a conflict. */
bool rebase_plan(const Merger *merger, const Repository *repository, const char *command,
                 bool may_rewrite, BranchMove *move, int *count, GError **error);
