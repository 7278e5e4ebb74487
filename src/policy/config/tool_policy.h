/* Configures an agent's own tools to match the run's profile. */
#pragma once

#include "policy/grants.h"

/* Lays the preset's "tools" files over the agent's, unless tool_policy is false. After
 * access_grant(). */
void profile_install_tools(Policy *policy);

/* Whether the agent is to have the hook. */
bool profile_wants_tools(const Policy *policy);
