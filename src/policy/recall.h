/* A run's way to the conversations of its project, which its server keeps. Pure. */
#pragma once

#include "policy/policy.h"

#define RECALL_PATH "/history/v1"

/* If the warrant has a "history": allows those routes of the server and no other, sets
 * POSTERN_HISTORY_URL and POSTERN_HISTORY_TOKEN, and tells the agent of them as an MCP server. */
bool recall_grant(Policy *policy, GError **error);
