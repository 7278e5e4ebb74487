/* Where the user's own settings send an agent's model requests, and with which keys.
 *
 * The sources are Postern's config, the environment, the agent's command line and the agent's files
 * in the user's home. A project's files never choose a place. All I/O is through `read` and `list`.
 */
#pragma once

#include "policy/agents/settings/types.h"

/* Fails if a setting sends the agent where Postern cannot follow. */
AgentSettings *agent_settings_read(const SettingsSources *sources, GError **error);
