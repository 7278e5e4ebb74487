/* The judgement of one change set. */
#pragma once

#include "gate/bounds.h"
#include "gate/history.h"
#include "gate/paths.h"
#include "gate/report.h"

typedef struct {
    Repo *repo;
    const History *history;
    const PathRules *rules;
    const GateLimits *limits;
    Scanner *scanner;
    Report *report;
    bool tip_is_leftover; /* as in GateRequest */
} Case;

/* Adds the findings to the report, and gives the "changes" of GateResult. NULL if it could not go
 * on; the error may be a refusal. *keepable is false if a checkout would write into .git or
 * outside the work tree. */
json_t *judge_changes(const Case *subject, bool *keepable, GError **error);
