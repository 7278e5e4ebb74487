/* Builds a run's Policy (see grants.h) from its configuration. The supervisor is the caller. It
 * calls policy_new() with the user's own settings, which are trusted. Once it has read the
 * repository, it completes the policy with trust_admit() (config/trust.h), access_grant() and
 * tool_policy_install(). This module does no I/O. */
#pragma once

#include "policy/agents/agent_grant.h"
#include "policy/config/tool_policy.h"
#include "policy/forge/access_grant.h"
#include "policy/grants.h"

/* Returns a policy with the variables, hosts, ports, credentials and proxies that `config` asks
 * for, and with what the coding agent described by `agent` needs. It takes ownership of `config`,
 * even if it fails. `host_env` is the environment from which named variables and proxy settings are
 * read. */
Policy *policy_new(Config *config, char **host_env, const AgentSettings *agent, GError **error);
