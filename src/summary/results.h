/* The lines of a summary that say where a run's work is, apart from its change. */
#pragma once

#include "model/record.h"
#include "summary/lines.h"

/* Whether the run left something that even --quiet must mention, such as a branch or a stash. */
bool summary_has_other_work(const Record *record);

/* Which branch or worktree the change was taken from, and what is left out of the change because it
 * came with someone else's commit. */
void summary_add_origin(Lines *lines, const Record *record);

/* What else is kept, each with the command that gets it; and what is not kept, with the reason. */
void summary_add_other_results(Lines *lines, const Record *record);
