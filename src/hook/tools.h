/* Checks one tool call of a coding agent, for postern-hook. It tells the agent at once about things
 * that the sandbox or the gate would refuse later, such as writing under .github/. It runs inside
 * the sandbox and is only a convenience: nothing relies on it for security. This module does no
 * I/O. */
#pragma once

#include "base/json.h"

/* Returns false, with a reason for the agent, if the tool call should not be made. `call` is the
 * JSON that the agent gives its hook. If a person must first approve a shell command, *to_ask is
 * set to that command, borrowed from `call`. `rules` has these members:
 * - "web": whether the agent may use the web tools that its model's provider runs;
 * - "write" and "github": whether it may write in a workspace, and under .github/;
 * - "workspaces": the paths of the repositories;
 * - "ask": patterns of the commands that need an approval. */
bool tools_judge(const json_t *rules, const json_t *call, const char **to_ask, GError **error);
