/* Detects a project's files, such as .claude/settings.json, that would send a coding agent to
 * another model server than the user's own settings do. agents/settings.c calls it for each of the
 * agent's providers.
 *
 * A project's files are not trusted, so they never choose where an API key goes. But ignoring them
 * could send a key that was meant for a gateway to the provider's usual host. So if they disagree
 * with the user's settings, the key is sent nowhere and the run is refused. */
#pragma once

#include "policy/agents/settings/reader.h"

enum {
    PROJECT_FILE_BYTES_MAX = 256 * 1024 /* a larger file is not parsed */
};

/* Searches the working directory and its parents. If a file there conflicts with `in_force`, the
 * URL to which the key of `provider` would go, adds a message to settings->provider_errors.
 * `is_set_by_variable` says that the user chose `in_force` for this run with a variable, in which
 * case there is no conflict. */
void project_files_check(AgentSettings *settings, const char *provider, const BaseUrl *in_force,
                         bool is_set_by_variable);
