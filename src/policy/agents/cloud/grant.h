/* Completes a run's policy for the cloud that choice.h has chosen: the agent's variables, and what
 * the edge and the supervisor need in order to act as the user's identity there. Only agent_grant.c
 * calls it. This module does no I/O. */
#pragma once

#include "policy/agents/settings/types.h"
#include "policy/grants.h"

/* Call this after the cloud's providers have been granted. settings->cloud must be set. */
bool cloud_grant(Policy *policy, const AgentSettings *settings, GError **error);
