/* Every member may read a run. Only some may read the config of MCP servers, and none the
 * operator's network and keys. Pure. */
#pragma once

#include "base/json.h"

/* Takes those out of a record or a network decision. Of a server, the name is left. */
void redact(const json_t *order, json_t *value);
