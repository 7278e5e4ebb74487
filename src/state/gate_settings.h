/* The user's settings for the gate: the protected paths and the limits on a change. A run stores
 * them in its record as JSON, and every check of that run goes through this module with that copy.
 * So work that is recovered after a crash is judged as it would have been, even if the config has
 * changed since. */
#pragma once

#include "gate/client.h"
#include "policy/config/config.h"
#include "state/approval.h"

/* Returns the settings in `config` as JSON. "protect", "unprotect" and the optional "ask" are lists
 * of path patterns, as in GateRequest. "files", "lines", "file_bytes" and "timeout_ms" are
 * limits. */
json_t *gate_settings_describe(const Config *config);

/* Calls gate_judge() with the patterns and limits of `settings` in place of those in `request`. If
 * `settings` is NULL, the defaults apply. */
void gate_settings_judge(const json_t *settings, const GateRequest *request, GateResult *result);

/* Calls gate_settings_judge(). If the change is refused only for paths that match the "ask"
 * patterns, this then waits for a person's approval. With that, the change passes, and the report
 * lists those paths as "approved". If `approvals` is NULL, nobody is asked. */
void gate_settings_judge_asking(const json_t *settings, const GateRequest *request,
                                const Approvals *approvals, GateResult *result);

/* Changes `settings` so that exactly these paths, which a person has approved, may be changed.
 * `paths` is a JSON array, or NULL for none. */
void gate_settings_approve(json_t *settings, const json_t *paths);
