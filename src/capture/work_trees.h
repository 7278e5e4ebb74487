/* The results that lie in work trees: the run's main one, and those of `git worktree add`. */
#pragma once

#include "capture/result.h"

/* Both add the files that are no part of a result to the job's report. */
Result *work_trees_read_main(const Context *context, GError **error);

/* Appends a Result for each linked work tree. One that cannot be read is reported as not kept. */
void work_trees_read_linked(const Context *context, GPtrArray *results);
