#include "model/effect.h"

#include "base/names.h"

static const char *const words[] = {
    [OUTCOME_UNKNOWN] = "unknown",
    [OUTCOME_NOT_FORWARDED] = "not_forwarded",
    [OUTCOME_ACCEPTED] = "accepted",
    [OUTCOME_REJECTED] = "rejected",
};

static const Names names = NAMES_OF(words);

EffectOutcome effect_outcome(const json_t *entry)
{
    return (EffectOutcome)MAX(names_find(&names, json_get_string(entry, "outcome")), OUTCOME_NONE);
}

bool effect_conclude(json_t *entry, EffectOutcome outcome, const char *reason)
{
    if (effect_outcome(entry) == OUTCOME_ACCEPTED || effect_outcome(entry) == OUTCOME_REJECTED)
        return false;
    json_object_set_new(entry, "outcome", json_string(words[outcome]));
    if (reason)
        json_object_set_new(entry, "reason", json_text(reason));
    else
        json_object_del(entry, "reason");
    return true;
}
