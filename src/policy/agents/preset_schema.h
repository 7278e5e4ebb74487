/* The one validator of presets, built-in or the operator's. */
#pragma once

#include "base/json.h"

/* An error names the place, as in "agents.NAME.providers.main.host: ...". */
bool preset_schema_check(const char *name, json_t *spec, GError **error);
