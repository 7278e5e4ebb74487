/* Helpers for internal runs. An internal run is one that Postern starts for its own purpose: to run
 * a repository's setup command (setup.h) or the agent of a code review (reviewer/review_agent.h).
 * It gets only a part of the user's config, and its output is untrusted. */
#pragma once

#include "base/json.h"
#include "model/record.h"
#include "policy/config/config.h"

/* Returns a config for an internal run. From `config` it takes the resource limits, the settings
 * that say how to reach hosts and the secret store, and `extra_keys`, an array that ends with
 * KEY_COUNT. It takes none of the user's credentials, variables or ports, and allows no access to
 * the forge. `purpose`, such as "setup", is shown as the origin of the settings that this adds. */
Config *internal_run_config(const Config *config, const ConfigKey *extra_keys, const char *purpose);

/* Sets `key` to `text`, with the precedence of a flag. `purpose` is shown as the setting's
 * origin. */
void internal_run_set(Config *config, ConfigKey key, const char *text, const char *purpose);

/* Appends the last few hundred bytes of the file `fd` to `text`, for an error message. Each line is
 * made safe to print, and starts with "| ". Appends nothing if `fd` is -1. */
void internal_run_quote_tail(GString *text, int fd);

/* Fails unless the run of `record` succeeded. `who` is the subject of the error message, such as
 * "the agent". `output` is added to the message if the command exited with a status other than
 * 0. */
bool internal_run_check_success(const Record *record, const char *who, const char *output,
                                GError **error);
