/* Lets a run on a worker read the earlier conversations of its project, which the server keeps. The
 * supervisor calls this module while it builds the run's policy. The server's URL and the token
 * come from the server, and are trusted. This module does no I/O. */
#pragma once

#include "policy/policy.h"

/* The path on the server below which the history is served. */
#define PROJECT_HISTORY_PATH "/history/v1"

/* Does nothing unless the server has offered this run the history. Otherwise it allows the server's
 * history routes and no others, sets POSTERN_HISTORY_URL and POSTERN_HISTORY_TOKEN in the sandbox,
 * and adds the history to the agent's configuration as an MCP server. */
bool project_history_grant(Policy *policy, const char *server_url, const char *scope,
                           GError **error);
