/* What a set of edits would do by way of the user's own git, whose set-up the gate does not know.
 */
#pragma once

#include "workspace/git/entries.h"
#include "workspace/repository.h"

/* Those of the edits that are to a hook, or to a file that git reads its settings from. */
Entries *side_effects_find_hooks_and_config(const Repository *repository, Entries *edits,
                                            GError **error);

bool side_effects_has_ignore_rules(Entries *edits);

/* The files that git neither tracks nor ignores, all of which a run would start with. */
Entries *side_effects_list_untracked(const Repository *repository, GError **error);
