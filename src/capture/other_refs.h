/* The part of postern-capture that finds the work which a run left outside its work trees: on other
 * branches, in stashes, under tags, and in commits on a detached HEAD. Each becomes a Result
 * (result.h). One that cannot be read, or is past the limit, is reported as not kept. */
#pragma once

#include "capture/result.h"

/* Appends a Result to `results` for each stash. Returns the number of stashes, kept or not. */
guint other_refs_read_stashes(const Context *context, GPtrArray *results);

/* Appends a Result to `results` for each branch with commits that `change` lacks. Then appends one
 * for each tag and detached commit with commits that no result so far has. */
void other_refs_read(const Context *context, const Result *change, GPtrArray *results);

/* Returns those of `results` whose tip is not in the history of another. Each must have its tip.
 * The array does not own its elements. */
GPtrArray *other_refs_find_ends(const Context *context, const GPtrArray *results);
