/* The tool policy configures a coding agent's own tools to match what the run allows, so that the
 * agent learns early what would be refused later. It is a convenience and not a defence: the
 * sandbox, the edge and the gate enforce the limits. The supervisor calls this module while it
 * prepares a run. It does no I/O. */
#pragma once

#include "policy/grants.h"

/* Merges the configuration files under the preset's "tools" into the agent's files, if
 * tool_policy_is_on(). Call it after access_grant(), which decides whether the run may push. */
void tool_policy_install(Policy *policy);

/* Returns the rules for postern-hook (see hook/tools.h). `workspaces` is an array of the paths of
 * the run's repositories, as the sandbox sees them; this function takes ownership of it. */
json_t *tool_policy_rules(const Policy *policy, json_t *workspaces);

/* Whether the run's agent supports a tool policy and the `tool_policy` setting is not false. If so,
 * postern-hook must be put in the sandbox. */
bool tool_policy_is_on(const Policy *policy);
