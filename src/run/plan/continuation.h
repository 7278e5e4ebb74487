/* Lets a run carry on where an earlier one stopped. A follow-up (`postern run --continue`) is a new
 * run that takes over the earlier run's change and its remote branch. A resumed thread keeps its
 * own workspace, and needs only the check here. `earlier` is always the earlier run's record. */
#pragma once

#include "policy/policy.h"
#include "run/launch.h"
#include "workspace/workspace.h"

/* Sets *earlier to the run that `spec` follows up, and leaves it alone if there is none. Of the
 * user's runs that had a sandbox on the repository that `spec` names, that is:
 *
 *  1. the one that --continue=RUN names;
 *  2. if the command asks an agent to continue a conversation, the newest that has it;
 *  3. with --continue, the newest.
 *
 * Fails if --continue finds none, or if the run fails continuation_check(). */
bool continuation_find(const char *state, const RunSpec *spec, const Observer *observer,
                       Record **earlier, GError **error);

/* Fails unless the run is an open thread, or has ended in a way that lets another go on from it. */
bool continuation_check(const Record *record, GError **error);

/* Returns the earlier run's repository, from whose base the follow-up must start, if that run has a
 * change that is not yet applied. Returns NULL otherwise, and if `earlier` is NULL. */
const RunRepository *continuation_repository(const Record *earlier);

/* Returns the remote branch to which the earlier run's change was last pushed. Returns NULL if it
 * was never pushed, or if continuation_repository() is NULL. */
const char *continuation_branch(const Record *earlier);

/* A resumed thread uses the current `policy`, which may differ from the one in its `record`. Fails
 * if the gate would no longer look for a secret that the thread could read, if the thread could
 * push the user's uncommitted work, or if a model gateway that it used is no longer configured. */
bool continuation_check_waking(const Record *record, const Policy *policy,
                               const CredentialSource *credentials, GError **error);

/* Restores the change of `launch->earlier` into `workspace`, which was made from
 * continuation_repository(). Also passes on to the new run's `record` what was pushed and applied
 * so far. First checks secrets and pushing, as continuation_check_waking() does. */
bool continuation_take_over(const char *state, const Launch *launch, Record *record,
                            const Policy *policy, const Workspace *workspace, GError **error);
