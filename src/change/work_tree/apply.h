/* The core of `postern apply`: merges a run's change set, three-way, into the user's work tree as
 * it is now. It plans the edits (apply_plan.h), saves what is needed to undo them (journal.h), and
 * then makes all of them or none (install.h). No hook, filter or merge driver runs. The caller must
 * have checked the gate's verdict. */
#pragma once

#include "change/work_tree/apply_request.h"
#include "change/work_tree/install.h"

void apply_outcome_clear(ApplyOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ApplyOutcome, apply_outcome_clear)

/* Applies `changes` to the work tree that `install` has locked, and fills in `outcome`. After a
 * failure nothing has changed, unless the journal file still exists. If the change conflicts, or
 * needs --force, the error has the code ERROR_CONFLICT and names the paths and the next step. */
bool change_set_apply(const ChangeSet *changes, Install *install, const ApplyRequest *request,
                      ApplyOutcome *outcome, GError **error);
