/* Validates a preset, the JSON description of a coding agent, against the schema in docs/agents.md.
 * preset.c calls it for built-in presets and for those in the user's config, so that other code can
 * rely on the types of a preset's members. This module does no I/O. */
#pragma once

#include "base/json.h"

/* Checks `spec`, the preset called `name`. An error begins with the path of the faulty member, as
 * in "agents.NAME.providers.main.host: ...". */
bool preset_schema_check(const char *name, json_t *spec, GError **error);
