/* Every member may read a run. Only some may read the config of MCP servers, and none the
 * operator's network and keys. Pure. */
#pragma once

#include "base/json.h"
#include "model/order.h"

/* Returns the record as JSON, without those and without its publication, which is sent apart. Of an
 * MCP server, only the name is left. */
json_t *redact_record(const Order *order, const Record *record);

/* Replaces the address of each of the order's MCP servers with its name, anywhere in `value`. */
void redact_hosts(const Order *order, json_t *value);
