/* The gate's measure of a whole change set, in files and lines as `git diff --numstat` counts them.
 * judge.c calls this last, to describe the change and to check its size against the limits. */
#pragma once

#include "gate/bounds.h"
#include "gate/diff.h"
#include "gate/paths.h"
#include "gate/report.h"

/* Returns the JSON for GateResult.changes. It covers the paths that differ between the start and
 * the tip of `history` and are also in `changes`, an array of Change. Adds a finding to `report`
 * for a total that is over `limits`; `rules` says which files are lockfiles, and so do not
 * count. */
json_t *change_size_measure(Repo *repo, const History *history, guint commit_count,
                            const GPtrArray *changes, const PathRules *rules,
                            const GateLimits *limits, Report *report, GError **error);
