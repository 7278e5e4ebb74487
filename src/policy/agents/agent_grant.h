/* Adds to a run's policy what a known coding agent needs: the routes of its model providers,
 * placeholders for its API keys, and its configuration files. policy_new() and the supervisor call
 * it, with the user's own settings, which are trusted. This module does no I/O.
 *
 * An agent signs in either with API keys or with a "connection", which is a saved login to a
 * subscription (see login.h). This module cannot load a connection, so that case takes three calls:
 * agent_grant(), agent_grant_wanted_connection() and agent_grant_connection(). */
#pragma once

#include "policy/agents/settings.h"
#include "policy/grants.h"

/* Sets policy->agent if `settings` has a preset, and grants the agent's API keys unless a
 * connection is configured. Call it after the user's own hosts, variables and credentials have been
 * added; it overrides none of them. */
bool agent_grant(Policy *policy, const AgentSettings *settings, GError **error);

/* Returns the name of the connection that the caller must load and pass to
 * agent_grant_connection(), or NULL if the run needs none. */
const char *agent_grant_wanted_connection(const Policy *policy);

/* Completes agent_grant() with `connection`, which takes the place of API keys. If the connection
 * would put real tokens in the sandbox (login_is_exposed()), the caller is responsible for getting
 * the user's consent. */
bool agent_grant_connection(Policy *policy, json_t *connection, const AgentSettings *settings,
                            GError **error);

/* Returns the settings for edge/agent/agent_traffic.h, or NULL if the run has no agent. */
json_t *agent_grant_for_edge(const Policy *policy);
