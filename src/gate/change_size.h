/* The size of a change as a whole, in git's own figures. */
#pragma once

#include "gate/bounds.h"
#include "gate/diff.h"
#include "gate/paths.h"
#include "gate/report.h"

/* The "changes" of GateResult, for those paths of `history` that are among `changes`. Reports a
 * total that is over its limit. */
json_t *change_size_measure(Repo *repo, const History *history, guint commit_count,
                            const GPtrArray *changes, const PathRules *rules,
                            const GateLimits *limits, Report *report, GError **error);
