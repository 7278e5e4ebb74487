/* A full disk makes any step fail, each in its own words. These calls name the real cause. */
#pragma once

#include "base/json.h"

/* If the disk of `state` is why *error happened, says so, and what to do. `id` is the run whose
 * work waits for room; or NULL if nothing has been done yet. Returns whether it did. */
bool full_disk_explain(const char *state, const char *id, GError **error);

/* Does so for the record's "error", and for that of its "gate", which comes with its own advice. */
void full_disk_explain_record(const char *state, json_t *record);
