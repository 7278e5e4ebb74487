#include "model/attempt_outcome.h"

#include "base/names.h"

static const char *const words[] = {
    [ATTEMPT_NONE] = "",       [ATTEMPT_FINISHED] = "finished", [ATTEMPT_FAILED] = "failed",
    [ATTEMPT_RETRY] = "retry", [ATTEMPT_RELEASED] = "released", [ATTEMPT_IDLE] = "idle",
};
static const Names names = NAMES_OF(words);

const char *attempt_outcome_name(AttemptOutcome outcome)
{
    return words[outcome];
}

AttemptOutcome attempt_outcome_of(const json_t *end)
{
    int found = names_find(&names, json_get_string(end, "outcome"));
    return found < 0 ? ATTEMPT_NONE : (AttemptOutcome)found;
}
