/* What a run is granted because its command is a known agent. Pure. */
#pragma once

#include "policy/agents/settings.h"
#include "policy/grants.h"

/* Sets policy->agent, if there is one. It comes after every other grant, and overrides none. */
bool agent_grant(Policy *policy, const AgentSettings *settings, GError **error);

/* The name of the connection that must be given to the next call, or NULL. */
const char *agent_grant_wanted_connection(const Policy *policy);

/* Completes agent_grant() with a connection, which takes the place of API keys.
 * policy/agents/login.h has its format. Having an exposed one accepted is the caller's job. */
bool agent_grant_connection(Policy *policy, json_t *connection, const AgentSettings *settings,
                            GError **error);

/* For edge/agent/agent_traffic.h. NULL if there is no agent. */
json_t *agent_grant_for_edge(const Policy *policy);
