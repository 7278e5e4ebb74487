/* Post-run actions: what --apply, --branch or --pr asks to be done with a run's change once the
 * gate has passed it. The supervisor calls this at the end of a run, and the command line calls it
 * after a follow-up command in a thread. */
#pragma once

#include "model/exit_codes.h"
#include "run/plan/parts.h"
#include "state/approval.h"

typedef struct {
    const char *state;      /* the path of Postern's state directory */
    const RunSpec *spec;    /* says which action is wanted, if any */
    const GPtrArray *parts; /* of Part: the run's repositories, each with its record */
    const Forge *forge;
    const char *branch; /* the remote branch to push to */
    const Approvals *approvals;
    const Observer *observer;
    bool pushes; /* the run may itself push to `branch`, through the door */
} PostRun;

/* Call this before the command starts. Fails if it is already clear that the action cannot work.
 * Stores the branch and the pull request's options, so that a later `postern publish` has them. */
bool post_run_prepare(const PostRun *post, GError **error);

/* Carries out the action, after a command that succeeded. Does nothing if the gate refused, or
 * could not judge, the change in any of the repositories. Returns Postern's exit code: 0,
 * EXIT_REFUSED or EXIT_FAILED. If an action fails, its message goes in the `error` of that
 * repository's record. */
int post_run_deliver(const PostRun *post);

/* Calls post_run_deliver() for a thread. `record` is from live_change_collect(), and the caller
 * still holds the thread's lock. */
int post_run_deliver_record(const char *state, Record *record, const RunSpec *spec,
                            const Approvals *approvals);
