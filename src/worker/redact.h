/* Removes private configuration from what a worker reports to the server. Every member of a team
 * may read its runs, but only some may see how its MCP servers are configured, and none may see the
 * network settings or key paths of the operator who runs the worker. No I/O. */
#pragma once

#include "base/json.h"
#include "model/order.h"

/* Returns `record` as JSON without the operator's settings, and with only the name of each MCP
 * server. The record's `publication` is left out too, because a report carries it separately. */
json_t *redact_record(const Order *order, const Record *record);

/* Finds each object, at any depth in `value`, whose "host" or "target" is one of the order's MCP
 * servers. Replaces that address with "mcp:NAME", and removes the members that could reveal it. */
void redact_hosts(const Order *order, json_t *value);
