/* What the config says to the gate. A run keeps it in its record, so that work which is recovered
 * after a crash is judged as it would have been. */
#pragma once

#include "gate/client.h"
#include "policy/config/config.h"
#include "state/approval.h"

/* {"protect", "unprotect", "files", "lines", "file_bytes", "timeout_ms"} */
json_t *gate_settings_describe(const Config *config);

/* gate_judge() under such settings; NULL stands for the defaults. */
void gate_settings_judge(const json_t *settings, const GateRequest *request, GateResult *result);

/* The same; but a change that is refused only for paths under "ask" waits for an approval, and
 * passes if it gets one. The report then has those "approved" paths. `approvals` may be NULL. */
void gate_settings_judge_asking(const json_t *settings, const GateRequest *request,
                                const Approvals *approvals, GateResult *result);

/* Exempts exactly these paths. The array may be NULL. */
void gate_settings_approve(json_t *settings, const json_t *paths);
