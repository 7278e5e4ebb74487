/* Applies the gate's rules to a change set whose objects are in the gate's repository: to each new
 * commit, and then to the change as a whole. The rules cover protected paths, symbolic links,
 * submodules, git filters, secrets and size. postern-gate's main.c calls this. */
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
    Report *report;       /* receives the findings */
    bool tip_is_leftover; /* as in GateRequest */
} JudgeInput;

/* Adds the findings to input->report, and returns the JSON for GateResult.changes. Returns NULL
 * if the judging could not go on; the error may then be a GATE_REFUSAL (report.h). Sets *keepable
 * to false if a checkout would write into .git or outside the work tree, so that no pack may be
 * kept. */
json_t *judge_changes(const JudgeInput *input, bool *keepable, GError **error);
