/* How one worker's attempt at a run ended. The worker sends the outcome by name in its last report,
 * and the server decides from it whether the run has ended or goes back to the queue. */
#pragma once

#include "base/json.h"

typedef enum {
    ATTEMPT_NONE,     /* a name that is not known */
    ATTEMPT_FINISHED, /* the run was carried out, with any exit code */
    ATTEMPT_FAILED,   /* the run could not be carried out, and another attempt would fail too */
    ATTEMPT_RETRY,    /* another attempt may succeed; this one counts towards the limit */
    ATTEMPT_RELEASED, /* the worker is shutting down; this attempt does not count */
    ATTEMPT_IDLE,     /* a thread has nothing to do, and leaves its worker */
} AttemptOutcome;

const char *attempt_outcome_name(AttemptOutcome outcome);

/* Reads the "outcome" of `end`, which is the "end" member of a worker's report. */
AttemptOutcome attempt_outcome_of(const json_t *end);
