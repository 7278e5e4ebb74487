/* Brings the user's local MCP servers into a run, for --personal. A local server is a program that
 * the agent starts, so it runs inside the sandbox, with the run's network rules. A remote server is
 * left out: `postern mcp add` gives a run one of those. */
#pragma once

#include "personal/gathered.h"

/* Moves the local servers from `all`, the agent's parsed settings, to `kept`, without their tokens.
 * Adds their programs and scripts to `personal`. `projects` names the member of `all` that has more
 * settings for each work tree, or is NULL. */
void personal_take_servers(Personal *personal, json_t *all, const char *projects, json_t *kept);
