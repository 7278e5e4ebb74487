/* Moves the user's current branch, and the index with it. No hook or filter runs. */
#pragma once

#include "workspace/git/entries.h"
#include "workspace/repository.h"

/* Starts zeroed. */
typedef struct {
    char *ref;    /* "refs/heads/NAME", "HEAD" if that is detached, or NULL for no move */
    char *old_id; /* NULL before the first commit */
    char *new_id;
    Entries *old_index; /* these two list the index entries that change */
    Entries *new_index;
} BranchMove;

void branch_move_clear(BranchMove *move);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BranchMove, branch_move_clear)

/* Sets `ref` and `old_id` to what is checked out. It is a conflict if git is halfway through a
 * merge, a rebase or the like. */
bool branch_move_begin(BranchMove *move, const Repository *repository, GError **error);

/* What the index has at each of `paths`. It is a conflict if one of them is unmerged, or is
 * hidden from git. */
Entries *branch_move_read_index(const Repository *repository, Entries *paths, GError **error);

/* After a failure, the branch and the index are as they were. */
bool branch_move_forward(const BranchMove *move, const Repository *repository, GError **error);

/* It is a conflict if another branch is checked out, or this one is at neither end of the move. */
bool branch_move_check_back(const BranchMove *move, const Repository *repository, GError **error);

/* Reverses as much of the move as was made. What the user has staged since stays. */
bool branch_move_back(const BranchMove *move, const Repository *repository, GError **error);
