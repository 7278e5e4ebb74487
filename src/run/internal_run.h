/* What is common to the runs that Postern makes for a purpose of its own. */
#pragma once

#include "base/json.h"
#include "model/record.h"
#include "policy/config/config.h"

/* The limits, the way to the network, and the keys `more`, which ends with KEY_COUNT. No
 * credential, variable or port of the operator's is in it, and no forge. */
Config *internal_run_config(const Config *config, const ConfigKey *more, const char *purpose);

void internal_run_fix(Config *config, ConfigKey key, const char *text, const char *purpose);

/* Appends the end of a file that a run wrote, each line behind a bar. `fd` may be -1. */
void internal_run_quote(GString *text, int fd);

/* False unless the command succeeded. `who` is such as "the agent", and `said` follows its status.
 */
bool internal_run_check_end(const Record *record, const char *who, const char *said,
                            GError **error);
