/* Makes a run's commits fit for the user's history, for a branch, a pull request or `apply
 * --commits`. The results are built on commits of the user's or the origin's, and never on the
 * private commits in which Postern recorded the run's starting files (change_set.h). Each function
 * returns the id of the last commit, and writes objects only in the merger's temporary git
 * directory. */
#pragma once

#include "change/commits/merge.h"

/* Makes the run's commits again without the work that the user had not committed. What the run left
 * uncommitted becomes the last commit, and a commit with only the user's work is dropped. Fails
 * with ERROR_CONFLICT if no commit is left, or if the run's work cannot be separated from the
 * user's. `left_out` gets the files in which the run had committed the user's work. */
char *replay_on_head(const Merger *merger, Entries *left_out, GError **error);

/* Keeps the commits as the run made them: with any of the user's work that it committed, and
 * without what it left uncommitted. So the result is only for the user's own repository. If the run
 * made no commit, returns the one that it ended on, or "" in a repository with no commit. */
char *replay_as_made(const Merger *merger, GError **error);

/* Does what replay_on_head() does. But if that would leave no commit, as when the run only
 * committed what the user had staged, it does what replay_as_made() does. */
char *replay_for_branch(const Merger *merger, Entries *left_out, GError **error);
