/* What the options ask to be done with a run's change: --apply, --branch or --pr. */
#pragma once

#include "model/exit_codes.h"
#include "run/plan/parts.h"
#include "state/approval.h"

typedef struct {
    const char *state;
    const RunSpec *spec;
    const GPtrArray *parts;
    const Forge *forge;
    const char *branch; /* on the remote */
    const Approvals *approvals;
    const Observer *observer;
    bool pushes;
} PostRun;

/* Ahead of the command: fails if it could not be done, and stores what is wanted. */
bool post_run_prepare(const PostRun *post, GError **error);

/* For a command that succeeded. Nothing is done unless every part has passed. Returns the exit
 * code, and sets a record's "error". */
int post_run_deliver(const PostRun *post);

/* The same for a thread whose record is settled. */
int post_run_deliver_record(const char *state, Record *record, const RunSpec *spec,
                            const Approvals *approvals);
