/* Records how each of a run's resource limits (processes, memory, CPU, disk and time) is enforced
 * on this machine. The supervisor calls this once the sandbox is built, before the command
 * starts. */
#pragma once

#include "base/json.h"
#include "model/observer.h"
#include "model/record.h"
#include "policy/config/config.h"
#include "sandbox/limits/resources.h"

/* Sets `record->limits` to each limit's value and its `enforcement`, which the sandbox reports.
 * Fails if a limit cannot be enforced at all and `config` requires that limits are. Otherwise tells
 * the user if the CPU limit cannot be enforced. */
bool limit_report_describe(const Config *config, const Limits *limits, LimitEnforcement enforcement,
                           const Observer *observer, Record *record, GError **error);
