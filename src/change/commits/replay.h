/* A run's commits, on the user's history: without the private commits of change_set.h. They sit on
 * commits of the user's or the origin's, which are those that `from` reaches. */
#pragma once

#include "change/commits/merge.h"

/* Without the work that the user had not committed, and with what the run left uncommitted as the
 * last commit, which it returns. A commit that had only the user's work is left out. It is an error
 * if that leaves none, or if the two kinds of work cannot be parted. `left_out` gets the files
 * whose drafts the run had committed. */
char *replay_on_head(const Merger *merger, Entries *left_out, GError **error);

/* As the run made them, with any of the user's work that it committed, and without what it left
 * uncommitted. This is only for the user's own repository. Returns the last of them; if there is
 * none, the commit that the run ended on, or "" before the first commit. */
char *replay_as_made(const Merger *merger, GError **error);

/* replay_on_head(), unless that leaves nothing of a run that did commit: then replay_as_made(). */
char *replay_for_branch(const Merger *merger, Entries *left_out, GError **error);
