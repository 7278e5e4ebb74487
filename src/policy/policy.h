/* What one run is granted: hosts, credentials and variables. Pure. */
#pragma once

#include "policy/agents/agent_grant.h"
#include "policy/config/tool_policy.h"
#include "policy/forge/access_grant.h"
#include "policy/grants.h"

/* Takes `config`. `host_env` is where the values of named variables come from. */
Policy *policy_new(Config *config, char **host_env, const AgentSettings *agent, GError **error);
