/* A run that goes on from an earlier one: with its change, its branch and the agent's history. */
#pragma once

#include "policy/policy.h"
#include "run/launch.h"
#include "workspace/workspace.h"

/* The newest run that started, on the repository that the options name. */
Record *continuation_find(const char *state, const RunSpec *spec, GError **error);

/* Its "repository", if its change is to be carried on; else NULL. `earlier` may be NULL. */
const RunRepository *continuation_repository(const Record *earlier);

/* The branch that it was published to; or NULL. */
const char *continuation_branch(const Record *earlier);

/* A thread wakes under today's policy, which must not let out what an earlier one let in. */
bool continuation_check_waking(const Record *record, const Policy *policy,
                               const CredentialSource *credentials, GError **error);

/* Puts the change in a workspace that was made from continuation_repository(), and what is known of
 * the branch and of what was applied with the new `record`. */
bool continuation_take_over(const char *state, const Launch *launch, Record *record,
                            const Policy *policy, const Workspace *workspace, GError **error);
