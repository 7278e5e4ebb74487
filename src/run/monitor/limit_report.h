/* How each of a run's limits is held, for its record. */
#pragma once

#include "base/json.h"
#include "model/observer.h"
#include "model/record.h"
#include "policy/config/config.h"
#include "sandbox/limits/resources.h"

/* Sets "limits". Fails if a limit that is required cannot be held. */
bool limit_report_describe(const Config *config, const Limits *limits, LimitEnforcement holds,
                           const Observer *observer, Record *record, GError **error);
