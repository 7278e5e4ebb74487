/* Moves the user's current branch to a new commit, and updates the index to match, for `postern
 * apply --commits`; and moves both back for `postern undo`. The files in the work tree are not
 * touched here. No hook or filter runs. */
#pragma once

#include "workspace/git/entries.h"
#include "workspace/repository.h"

/* One move of a branch. It starts zeroed. */
typedef struct {
    char *ref;    /* "refs/heads/NAME", "HEAD" if that is detached, or NULL for no move */
    char *old_id; /* the commit before the move; NULL if the branch had none */
    char *new_id;
    Entries *old_index; /* the index entries that the move changes, as they were */
    Entries *new_index; /* those entries after the move */
} BranchMove;

void branch_move_clear(BranchMove *move);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BranchMove, branch_move_clear)

/* Sets `ref` and `old_id` to what is checked out. Fails with ERROR_CONFLICT if git is in the middle
 * of a merge, a rebase or the like. */
bool branch_move_begin(BranchMove *move, const Repository *repository, GError **error);

/* Returns what the user's index has at each of `paths`. Fails with ERROR_CONFLICT if one of them is
 * unmerged, or is marked skip-worktree or assume-unchanged. */
Entries *branch_move_read_index(const Repository *repository, Entries *paths, GError **error);

/* Makes the move. After a failure, the branch and the index are as they were. */
bool branch_move_forward(const BranchMove *move, const Repository *repository, GError **error);

/* Checks that the move can be reversed. Fails with ERROR_CONFLICT if another branch is checked out,
 * or if the branch is at neither `old_id` nor `new_id`. */
bool branch_move_check_back(const BranchMove *move, const Repository *repository, GError **error);

/* Reverses as much of the move as was made. What the user has staged since stays. */
bool branch_move_back(const BranchMove *move, const Repository *repository, GError **error);
