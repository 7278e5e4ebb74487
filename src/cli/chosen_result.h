/* The --ref option of `postern diff` and `postern apply`. */
#pragma once

#include "change/delivery.h"
#include "cli/chosen_run.h"

/* clang-format off */
#define REF_OPTION(ref)                                        \
    {"ref", 0, 0, G_OPTION_ARG_FILENAME, &(ref),               \
     "Use this branch, stash or worktree that the run left, not its main change", "NAME"}
/* clang-format on */

/* Points `what` at the branch, stash or worktree called `ref`. If `ref` is NULL, `what` stays
 * the run's main change. On failure, prints the reason and returns false. */
bool chosen_result_set(ChosenRun *run, const char *ref, Deliverable *what);
