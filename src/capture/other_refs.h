/* The results that lie in refs alone: branches, stashes, tags, and commits on a detached HEAD. */
#pragma once

#include "capture/result.h"

/* Appends a Result for each stash. Returns how many the run has. */
guint other_refs_read_stashes(const Context *context, GPtrArray *results);

/* Appends a Result for each branch with commits that are not in `change`, and then for each tag and
 * detached commit with commits that are in none of the results. */
void other_refs_read(const Context *context, const Result *change, GPtrArray *results);

/* Those of the sealed results that no other one contains. The array borrows them. */
GPtrArray *other_refs_find_ends(const Context *context, const GPtrArray *results);
