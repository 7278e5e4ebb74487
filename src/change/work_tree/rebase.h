/* Prepares `postern apply --commits`: works out the commits to put on the user's current branch,
 * and the index that goes with them. branch_move.h then makes the move. */
#pragma once

#include "change/commits/merge.h"
#include "change/work_tree/branch_move.h"

/* Fills in `move`, sets *count, which starts at 0, to the number of new commits, and copies their
 * objects into the user's repository. The commits are the run's own. They are rebased unless they
 * are already on top of the branch, and signed if the user signs commits. Those that the branch has
 * from an earlier apply are left out; if none remains, `move->ref` is NULL.
 *
 * If the run only amended, squashed or reordered the user's commits, this fails with
 * ERROR_CONFLICT, unless `may_rewrite` lets the run's commits replace them. `command`, such as
 * "postern apply RUN", is for the advice in error messages. */
bool rebase_plan(const Merger *merger, const Repository *repository, const char *command,
                 bool may_rewrite, BranchMove *move, int *count, GError **error);
