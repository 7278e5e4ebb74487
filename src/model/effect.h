/* The outcome of an effect outside this machine: a push, a pull request or another write to a
 * forge. Each effect is an entry in the run's ledger (state/ledger.h), with an "outcome". No I/O.
 *
 *     unknown ◀──▶ not forwarded
 *        │               │
 *        └───────┬───────┘
 *                ▼
 *       accepted, rejected */
#pragma once

#include "base/json.h"

typedef enum {
    OUTCOME_NONE,          /* there is no entry, or it has no outcome yet */
    OUTCOME_UNKNOWN,       /* it may have been sent, and no answer has been seen */
    OUTCOME_NOT_FORWARDED, /* Postern stopped it, or it was seen not to have arrived */
    OUTCOME_ACCEPTED,
    OUTCOME_REJECTED, /* by the remote */
} EffectOutcome;

/* `entry` may be NULL. */
EffectOutcome effect_outcome(const json_t *entry);

/* Sets the entry's "outcome", and its "reason" unless `reason` is NULL. Returns false, and changes
 * nothing, if the entry is accepted or rejected already: those outcomes are final. */
bool effect_conclude(json_t *entry, EffectOutcome outcome, const char *reason);
