/* What may be put in a secret store, a person's or a server's. Pure.
 *
 * An entry has a "class", a "scope", a "name", a "meta" that says where it may go, and a "value".
 */
#pragma once

#include "base/json.h"

#define CLASS_VARIABLE "variable"
#define CLASS_MODEL "model"
#define CLASS_MCP "mcp"

/* Makes a variable a brokered one. Each word may list several hosts, with commas. */
bool store_entry_set_hosts(json_t *entry, char **words, GError **error);

/* After that. `value` is UTF-8. */
bool store_entry_set_value(json_t *entry, const char *value, GError **error);

/* `meta` is as in mcp.h, less the names of `headers`, which is a map of their values. */
json_t *store_entry_new_server(const char *scope, const char *name, json_t *meta, json_t *headers,
                               GError **error);

/* Checks an MCP server against the entries that are there. To give one a new token does not lift
 * its rules: it returns the names of those that it has taken over. */
char **store_entry_fit_server(json_t *entry, const json_t *others, GError **error);
