/* Reads the user's own settings to find where a coding agent sends its model requests, and with
 * which keys, so that the agent behaves in a run as it does without Postern. The supervisor calls
 * it before policy_new(). settings/types.h has the input and result types.
 *
 * The trusted sources are Postern's config, the environment, the agent's command line, and the
 * agent's files in the user's home and in /etc. A project's files are not trusted, and never choose
 * where a key goes (see settings/project_files.h). All I/O goes through the callbacks in
 * SettingsSources. */
#pragma once

#include "policy/agents/settings/types.h"

/* Chooses the run's preset and reads that agent's settings. Fails if a setting sends the agent to a
 * service that Postern does not support, or if settings contradict each other. */
AgentSettings *agent_settings_read(const SettingsSources *sources, GError **error);
