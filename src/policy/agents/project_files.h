/* Notices a gateway that only a project's files name. A run cannot follow it, and must not send the
 * gateway's key to the usual host either. The files are searched for a name, and never parsed. */
#pragma once

#include "policy/agents/reader.h"

/* For a provider that has no base URL from any other source. */
bool project_files_check(const AgentSettings *settings, const SettingsReader *reader,
                         const json_t *provider, GError **error);
