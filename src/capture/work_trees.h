/* The part of postern-capture that reads a run's work trees: the main one, and the linked ones from
 * `git worktree add`. Each becomes a Result (result.h), with its HEAD and its uncommitted edits.
 * Files that belong in no commit, such as ignored ones, are added to the report. */
#pragma once

#include "capture/result.h"

/* Returns the Result for the main work tree, which is normally the run's change. */
Result *work_trees_read_main(const Context *context, GError **error);

/* Appends a Result to `results` for each linked worktree. One that cannot be read is reported as
 * not kept. */
void work_trees_read_linked(const Context *context, GPtrArray *results);
