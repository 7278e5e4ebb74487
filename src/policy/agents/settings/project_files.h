/* Notices where a project's files would send an agent outside a run. They never choose where a key
 * goes, so if they disagree with the user's own settings, the key must go nowhere. */
#pragma once

#include "policy/agents/settings/reader.h"

enum {
    PROJECT_FILE_BYTES_MAX = 256 * 1024 /* of one that has to be parsed */
};

/* Adds to the settings' `objections` if need be. `in_force` is where the provider's key would go,
 * and `is_set_by_variable` says that the user has named that place for this run, by a variable. */
void project_files_check(AgentSettings *settings, const char *provider, const BaseUrl *in_force,
                         bool is_set_by_variable);
