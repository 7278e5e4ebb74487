/* Finds the edits in a change that would alter how the user's own git behaves: edits to hooks or
 * git config files that lie in the work tree, and edits to ignore rules. The gate cannot judge
 * these, since it does not know how the user's git is set up. So apply checks them, and stops
 * unless it is forced. */
#pragma once

#include "change/commits/merge.h"
#include "workspace/git/entries.h"
#include "workspace/repository.h"

/* Returns those of `edits` that are to a git hook, to a file that git reads as config or as global
 * or private ignore rules, or to a symlink on the way to one. The file need not exist yet. */
Entries *side_effects_find_hooks_and_config(const Repository *repository, Entries *edits,
                                            GError **error);

/* Whether the edit of `path` could give a run a file that the user makes later, and means to have
 * ignored, or encrypted by a filter. With --live, the run would get that file at once. */
bool side_effects_may_expose(const Merger *merger, const char *path, const Entry *before,
                             const Entry *after);

/* Whether any of `edits` is to a .gitignore. */
bool side_effects_has_ignore_rules(Entries *edits);

/* Lists the files that git neither tracks nor ignores, all of which the next run could read. Apply
 * compares the lists from before and after it edits a .gitignore. */
Entries *side_effects_list_untracked(const Repository *repository, GError **error);
