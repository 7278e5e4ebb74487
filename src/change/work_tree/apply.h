/* Merges a change set, three-way, into the user's work tree as it is now. */
#pragma once

#include "change/work_tree/apply_request.h"
#include "change/work_tree/install.h"

void apply_outcome_clear(ApplyOutcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ApplyOutcome, apply_outcome_clear)

/* After a failure nothing has changed, unless the journal exists. For a conflict or a hazard the
 * error has the code ERROR_CONFLICT, and names the paths and the next step. */
bool change_set_apply(const ChangeSet *changes, Install *install, const ApplyRequest *request,
                      ApplyOutcome *outcome, GError **error);
