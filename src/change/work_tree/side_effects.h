/* What a set of edits would do by way of the user's own git, whose set-up the gate does not know.
 */
#pragma once

#include "workspace/git/entries.h"
#include "workspace/repository.h"

/* Those of the edits that are to a hook, or to a file that git reads its settings from. */
Entries *hazards_find_obeyed(const Repository *repository, Entries *edits, GError **error);

bool hazards_edit_ignore_rules(Entries *edits);

/* The files that git neither tracks nor ignores, all of which a run would start with. */
Entries *hazards_list_untracked(const Repository *repository, GError **error);
